/* The state of a diagnosis: the output in question, the hypotheses so far, and the experiments that
 * are left. No clock is read, so a case always gets the same findings. An experiment that fails,
 * faults or hangs is not an error; it just gives no result. */
#pragma once

#include "diagnose/mutation.h"
#include "diagnose/patterns/hypothesis.h"
#include "run/session.h"

/* A case whose context_cost is less than this is small. */
#define SMALL_COST 0.01

/* And one that costs more than this is first diagnosed at smaller sizes. */
#define TINY_COST 0.002

/* The cause of small errors, as far as experiments have shown it. */
typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_ROUNDING,
    CAUSE_LOGIC,
} Cause;

/* What decides which elements are wrong, as far as another seed has shown it. */
typedef enum {
    PLACEMENT_UNTRIED,
    PLACEMENT_UNKNOWN,
    PLACEMENT_BY_POSITION,
    PLACEMENT_BY_VALUE,
} Placement;

/* What a search of mutations or params has found. */
typedef struct {
    bool has_mutation;
    InputMutation mutation;
    ShortString setting; /* or empty */
} Hint;

typedef struct {
    Session *session;
    const Result *result;
    int64_t generation; /* of the worker that holds the session's tensors */
    double budget;      /* experiments of the case's own size that are left */
    int64_t experiments;
    bool cut_short;      /* an experiment was left out for lack of budget */
    bool trace_is_clean; /* the case itself has been traced, and has no fault */

    int spec; /* the output in question */
    const MismatchSample *sample;
    GArray *hypotheses; /* about it */
    Cause cause;
    Placement placement; /* see detect_values_placement */
    bool has_smaller;    /* the long searches have been made on a smaller case */
    GArray *dependences; /* see dependence_of_sample */
    Hint found;
    const Hint *hint; /* found on a smaller case, and all that a search is to try; or NULL */
} DiagnosisContext;

/* Sets the budget by the case's size, and shortens the device's time-out. */
DiagnosisContext context_begin(Session *session, const Result *result);

/* From the sizes alone, about the seconds that the kernel or the reference takes to run. */
double context_cost(const Problem *problem, const DeviceInfo *device);

/* Whether the case's budget is hundreds of experiments, before any slowness of its reference. */
bool context_is_small(const DiagnosisContext *diagnosis);

/* Takes one experiment on the problem from the budget; false if it is not there. */
bool context_spend(DiagnosisContext *diagnosis, const Problem *problem);

/* The same on the session, whose worker must also be alive. */
bool context_can_run(DiagnosisContext *diagnosis);

/* Launches the kernel on these inputs, and compares the output with the session's reference;
 * NULL on failure. The harness keeps the inputs until context_restore. */
Comparison *context_launch(DiagnosisContext *diagnosis, const GArray *values);
void context_restore(DiagnosisContext *diagnosis);

/* What the compiled code shows, over all the sources of the kernel. */
CodeFacts context_facts(const DiagnosisContext *diagnosis);

/* That of the strongest hypothesis that explains most mismatches, or STRENGTH_REMARK. */
Strength context_strength(const DiagnosisContext *diagnosis);
