/* Something seen in a run, as data: its kind, the evidence, the source lines, and an experiment to
 * run next. The message is for people, and is written from those fields. Code that ranks, merges
 * or draws findings reads the fields and never parses the message.
 *
 * A finding is reference-counted, and immutable once it is in a result. */
#pragma once

#include "base/call_stack.h"
#include "tensor/format.h"
#include "verify/region.h"

#include <stdint.h>

/* In the order of finding.c's table. */
typedef enum {
    FINDING_UNWRITTEN,
    FINDING_STALE_OUTPUT,
    FINDING_OVERRUN,
    FINDING_INPUT_MODIFIED,
    FINDING_NON_FINITE,
    FINDING_REGION,
    FINDING_PERIODIC,
    FINDING_MISPLACED,
    FINDING_SCALED,
    FINDING_NEAR_MISS,
    FINDING_DEPENDENCE,
    FINDING_DATA_DEPENDENT,
    FINDING_PRECISION,
    FINDING_FLUSHED_SUBNORMAL,
    FINDING_UNSTABLE,
    FINDING_ROUNDING_BIAS,
    FINDING_WEAK_TEST,
    FINDING_EMPTY_KERNEL,
    FINDING_INDEX_WIDTH,
    FINDING_OUT_OF_BOUNDS,
    FINDING_RACE,
    FINDING_UNINITIALIZED,
    FINDING_DIVERGENT_BARRIER,
    FINDING_INACTIVE_LANE,
    FINDING_MISALIGNED,
    FINDING_MISSING_WAIT,
    FINDING_UNEXPLAINED,
    FINDING_KIND_COUNT,
} FindingKind;

/* How to run the case again so as to learn more. All zeros when there is nothing to try. */
typedef struct {
    char **settings; /* KEY=VALUE, NULL-terminated; or NULL */
    char *device;    /* or NULL for the same */
    bool trace;
    int repeat;
} Experiment;

/* One thread of a launch. */
typedef struct {
    int64_t block[3];
    int64_t thread[3];
} ThreadId;

/* What was measured. A field that does not apply to the finding is zero. */
typedef struct {
    int64_t elements; /* of the finding's tensor that it is about */
    Region region;    /* where they lie, if its count is not 0 */
    int sampled;      /* how many of them a pattern was tested on, */
    int matched;      /* and how many of those fit it */

    double factor; /* got = factor * want + offset; if the factor is 0, neither was fitted */
    double offset;
    const char *input;     /* the tensor that the kernel misreads; interned */
    AxisRange input_range; /* the part of it that is left out or miscounted */
    const Format *format;  /* that the values passed through, or were read as */
} FindingEvidence;

typedef struct {
    FindingKind kind;
    FindingEvidence evidence;
    char *message;
    char *tensor;            /* the tensor that it is about, or NULL */
    int64_t flat;            /* an element that shows it, or -1 */
    SourceLocation location; /* a line of the kernel, or NO_LOCATION */
    Experiment next;
    bool harmless;         /* it does not fail the case */
    SourceLocation waiver; /* the config's line that waives it, or NO_LOCATION */

    /* From the trace, which sets `count` to the times that it happened. */
    int64_t count;
    ThreadId thread;
    SourceLocation other_location; /* the other access of a race, or NO_LOCATION */
    ThreadId other_thread;
    bool collides; /* in the race, two threads write one address at one line */
    const CallStack *callers, *other_callers; /* of the two lines, where they were inlined */
} Finding;

bool finding_has_experiment(const Finding *finding);

const char *finding_kind_name(FindingKind kind);

/* What follows the kind where a fault does not fail the case: " (waived)", " (warning)" or "". */
const char *finding_qualifier(const Finding *finding);

/* With an empty message, for finding_append to write from the evidence. It points at the first
 * element of the evidence's region, if there is one. */
Finding *finding_from_evidence(FindingKind kind, const char *tensor,
                               const FindingEvidence *evidence);

/* The same, where the evidence is a region of the tensor. */
Finding *finding_in_region(FindingKind kind, const char *tensor, const Region *region);

/* Phrases made from the evidence: "130 elements of c"; "All 130 wrong elements of c" or "98% of
 * the 33,410 wrong elements of c"; and the one of two verbs that agrees with either. */
ShortString finding_elements(const Finding *finding);
ShortString finding_subject(const Finding *finding);
const char *finding_verb(const Finding *finding, const char *one, const char *many);

/* With its message, and no evidence yet. */
Finding *finding_new(FindingKind kind, const char *tensor, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Adds a sentence to the message, and a setting, KEY=VALUE, to the experiment. */
void finding_append(Finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_set(Finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

Finding *finding_ref(Finding *finding);
void finding_unref(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_unref)
