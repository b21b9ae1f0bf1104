/* What came of running one case. Reference-counted, and immutable once the runner has handed it
 * over, so the explorer can draw one while the next is being made. */
#pragma once

#include "device/device.h"
#include "run/exec/timing.h"
#include "run/intermediate.h"
#include "run/profile/profile.h"
#include "run/trace/trace.h"
#include "verify/comparison.h"
#include "verify/finding.h"

typedef enum {
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_FAULT,
    VERDICT_UNSUPPORTED,
    VERDICT_ERROR,
    VERDICT_COUNT,
} Verdict;

typedef struct {
    const char *name; /* static */
    double seconds;
} Stage;

typedef struct {
    Case *origin;
    Problem *problem;           /* NULL if the case did not resolve */
    DeviceInfo device;          /* zeros if it did not start */
    EngineChoice engine_choice; /* that the run asked for */
    EngineChoice engine; /* that the kernel was built for; ENGINE_AUTO if none, as on a GPU */
    Verdict verdict;
    Error *reason; /* of a fault, an unsupported case or an error */

    /* These three are empty unless the kernel ran to its end. */
    GPtrArray *inputs;        /* a TensorHandle for each input, in the problem's order */
    GPtrArray *outputs;       /* a Comparison for each output */
    GPtrArray *intermediates; /* an Intermediate for each workspace and unchecked output */

    GPtrArray *findings; /* the one that explains most is first */
    Finding *stronger;   /* for a pass whose power is weak, a test that would tell; or NULL */
    Timing timing;
    int64_t begun;    /* on g_get_real_time's clock, before any of `files` was read */
    double seconds;   /* that the whole run took */
    Stage stages[16]; /* and its parts so far, up to one with no name */
    bool traced;
    Trace *trace; /* NULL unless a traced kernel ran to its end */
    char *
        partial_trace; /* a sentence on what a pass's automatic trace checked, unless that is all */
    bool profiled;
    Profile *profile; /* NULL unless a profiled kernel ran to its end */
    int repeat;
    char *log;        /* what compilers and the kernel printed */
    GPtrArray *files; /* paths whose change makes this result stale */
    char *compiler;   /* of the kernel, or NULL */
    char *source_hash;
} Result;

/* With no problem yet, and the verdict `error`. */
Result *result_new(Case *origin);

/* Shares the tensors. */
Result *result_copy(const Result *result);

Result *result_ref(Result *result);
void result_unref(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_unref)

/* "pass", "fail", ... */
const char *verdict_name(Verdict verdict);

/* The kernel's name, or "" if the case did not resolve. */
const char *result_kernel(const Result *result);

int64_t result_elements(const Result *result);
int64_t result_mismatches(const Result *result);

/* Of a pass: what holds for every output. */
Power result_power(const Result *result);

/* The case with an experiment's settings. */
Case *result_experiment_case(const Result *result, const Experiment *experiment);

/* The command line that runs the result's case again, changed by `experiment` if that is not NULL.
 */
char *result_command(const Result *result, const Experiment *experiment);

/* The command line that runs this case on `device` (NULL leaves that out), quoted for a shell. */
char *result_reproduce(const Case *selected, const char *device, EngineChoice engine);
