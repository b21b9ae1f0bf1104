/* Variations of the failing case: choosing them, and running them where that is cheap. */
#pragma once

#include "diagnose/context.h"

/* A variation of the case, run as far as its verdict. */
typedef struct {
    Result *result; /* its verdict is `error` if it was not run */
    Session session;
    RunOptions options;
    Device *own_device;
} Rerun;

Rerun *rerun_run(DiagnosisContext *diagnosis, const Experiment *experiment);
Rerun *rerun_run_on(DiagnosisContext *diagnosis, const Experiment *experiment, EngineChoice engine);
void rerun_free(Rerun *rerun);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rerun, rerun_free)

/* Its output of that name, or NULL if it did not get that far. */
const Comparison *rerun_output(const Rerun *rerun, const char *name);

Verdict rerun_verdict(DiagnosisContext *diagnosis, const Experiment *experiment);

/* The problem with one setting, KEY=VALUE, changed; NULL if it is invalid or unsupported. */
Problem *rerun_resolve(const DiagnosisContext *diagnosis, const char *setting);
Problem *rerun_resolve_all(const DiagnosisContext *diagnosis, char **settings);

/* The whole numbers in a param: itself, or the items of its list. NULL past the last. */
const int64_t *rerun_number(const Param *param, int64_t item);

/* The setting that changes one of those: "shape=[33, 960]". */
char *rerun_setting(const Param *param, int64_t item, int64_t value);

/* The settings that give every floating-point tensor with values this generator. */
char **rerun_generators(const DiagnosisContext *diagnosis, const char *generator);

/* These add to a finding's experiment the setting that gives a tensor this extent or stride
 * along an axis, if one param can. */
void rerun_resize(const DiagnosisContext *diagnosis, Finding *finding, int spec, int axis,
                  int64_t extent);
void rerun_restride(const DiagnosisContext *diagnosis, Finding *finding, int spec, int axis,
                    int64_t stride);

/* Runs the hypothesis's experiment, and adds the outcome to its message. If it has no
 * experiment, looks for a variation that passes. */
void rerun_follow_up(DiagnosisContext *diagnosis, const Hypothesis *hypothesis);
