/* One case with a schema compiled in place of its kernel, on which a mutant costs one launch. */
#pragma once

#include "repair/checks.h"
#include "repair/mutant.h"
#include "run/session.h"

typedef struct {
    bool finished; /* it neither crashed nor looped for too long */
    bool acted;    /* false if its formulas gave only what their sites had */
    int64_t elements;
    int64_t wrong;
    int64_t broken; /* those of them that were right without it */
    int64_t ruined; /* and those of these that are far from a finite answer, if `counts_ruin` */
    double error;   /* the largest, as a part of what is allowed */
} Trial;

typedef struct {
    Session session;
    RunOptions options;
    int64_t generation;
    int wave;
    int choice_size;
    guint first_choice; /* among the plan's setup steps */
    Address log;
    HiplensSchemaLog *survey; /* of the kernel as it is */
    Trial unedited;
    GPtrArray *outputs; /* a Comparison for each of its outputs; empty if it did not finish */
    bool counts_ruin;   /* the caller sets it */
    int turn_limit;
    int hangs;   /* trials that the clock had to end */
    int skipped; /* mutants, on that account */
    unsigned char site_hangs[HIPLENS_SCHEMA_SITES];
    int64_t work; /* of one trial, in about nanoseconds, but counted and not timed */
} TrialCase;

/* Compiles the schema unless that is done, and surveys the case. */
TrialCase *trial_case_new(const Failure *failure, Case *selected, const Schema *schema,
                          Error **error);
void trial_case_free(TrialCase *trial_case);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrialCase, trial_case_free)

/* False once the worker that it was loaded in has ended. */
bool trial_case_is_loaded(const TrialCase *trial_case);

/* True once so many trials have hung that no more are run. */
bool trial_case_is_spent(const TrialCase *trial_case);

/* A mutant does not finish, and is not run, if others at its site have hung. */
bool trial_case_run(TrialCase *trial_case, const Mutant *const *mutants, int count, Trial *trials,
                    Error **error);

/* What the sites do with the mutant; the caller frees it. NULL if it does not finish. */
HiplensSchemaLog *trial_case_survey(const TrialCase *trial_case, const Mutant *mutant);

/* Whether the trace finds no fault in the mutant. */
bool trial_case_trace(TrialCase *trial_case, const Mutant *mutant);
