/* Something seen in a run: the evidence, and the next experiment. Counted and, once it is in a
 * result, immutable. */
#pragma once

#include "base/error.h"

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
    FINDING_PRECISION,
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
    FINDING_KIND_COUNT,
} FindingKind;

typedef struct {
    FindingKind kind;
    char *message;
    char *tensor; /* the tensor that it is about, or NULL */
    int64_t flat; /* an element that shows it, or -1 */
    Place place;  /* a line of the kernel, or nowhere */
} Finding;

const char *finding_kind_name(FindingKind kind);

Finding *finding_new(FindingKind kind, const char *tensor, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
Finding *finding_ref(Finding *finding);
void finding_unref(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_unref)
