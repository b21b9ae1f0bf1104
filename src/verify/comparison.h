/* One output of a kernel, compared with its reference element by element; grading.h makes it. A
 * comparison is immutable and reference-counted, and keeps its problem and tensors alive. */
#pragma once

#include "../kernels/include/utility/grade.h"
#include "config/resolve/problem.h"
#include "tensor/handle.h"
#include "verify/bound.h"

typedef struct {
    int64_t flat;  /* -1 for no element */
    uint64_t code; /* got's bits */
    double got;
    double want;
    double allowed;
    double ratio; /* error over allowed; infinite if there is no number to compare */
    uint8_t grade;
} Element;

/* What the reference says of one output. */
typedef struct {
    TensorHandle *want;
    TensorHandle *magnitude; /* or NULL */
    TensorHandle *flushed;   /* `want` with subnormal inputs read as zero, or NULL */
    TensorHandle *finite;    /* the magnitude with NaN and infinite inputs as zero, or NULL */
    bool persistent;         /* the kernel's errors are not rounding, so it is allowed no noise */
} Expected;

void expected_clear(Expected *expected);

/* From an array with an Expected for each of a problem's tensors. */
static inline Expected *expected_at(const GArray *expected_outputs, int spec)
{
    g_assert((guint)spec < expected_outputs->len);
    return &g_array_index(expected_outputs, Expected, spec);
}

/* The measures of an output that passes. drift.h and power.h explain and compute them. */

typedef struct {
    double mean;
    double error; /* its standard error; infinite if there are too few elements to tell */
} Estimate;

typedef struct {
    Estimate ratio;  /* got / want - 1 */
    Estimate offset; /* got - want, over the magnitude */
    double limit[2]; /* the ratio that rounding a constant could give, downwards and upwards */
    double offset_limit;
} Drift;

typedef enum {
    DROPPED_NO_SUM,
    DROPPED_CAUGHT,
    DROPPED_UNKNOWN, /* the config does not say how many terms there are */
    DROPPED_MISSED,
} Dropped;

typedef struct {
    double relative; /* the least error in every element that fails it; infinite if none does */
    Dropped dropped; /* one term of average size, left out of every sum */
    bool coarse;     /* `relative` is far more than the output's format needs */
} Power;

typedef struct {
    Problem *problem;
    const TensorSpec *spec;
    TensorHandle *got;                /* in the kernel's format */
    TensorHandle *want;               /* unrounded; the same as expected.want */
    TensorHandle *remote_grades;      /* if a device graded it; else NULL */
    uint8_t *_Atomic host_grades;     /* read them with comparison_grades */
    uint8_t *_Atomic stand_in_grades; /* what that gives if they are gone */
    int64_t elements;
    int64_t mismatches; /* elements of GRADE_WRONG or worse, including the next two counts */
    int64_t non_finite;
    int64_t unwritten;
    int64_t excused;
    bool noisy;    /* some element is within the bound only by its allowance for noise */
    Element first; /* the first mismatch */
    Element worst; /* the largest error over allowed, in a pass too */
    Drift drift;   /* these two only where there is no mismatch */
    Power power;

    Bound bound;
    Expected expected;
} Comparison;

Comparison *comparison_ref(Comparison *comparison);
void comparison_unref(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_unref)

/* The part of comparison_grades that is not inline. */
const uint8_t *comparison_fetch_grades(const Comparison *comparison);

/* A grade for each element, in flat order. The first call fetches them if they are on a device. If
 * they are gone, each call is a miss. */
static inline const uint8_t *comparison_grades(const Comparison *comparison)
{
    const uint8_t *kept = comparison->host_grades;
    return kept ? kept : comparison_fetch_grades(comparison);
}

/* Whether they are on the host already. */
static inline bool comparison_has_grades(const Comparison *comparison)
{
    return comparison->host_grades;
}

/* One grade, which is fetched alone. */
uint8_t comparison_grade(const Comparison *comparison, int64_t flat);

/* Brings these elements from a device, as handle_prefetch does. */
void comparison_prefetch(const Comparison *comparison, const int64_t *flats, int64_t count);

/* How `got` would be judged as element `flat` of these expected values: a JUDGED_ constant. */
int comparison_outcome(const Comparison *comparison, const Expected *expected, int64_t flat,
                       double got);

Element comparison_element(const Comparison *comparison, int64_t flat);

/* False for most elements if the reference was too large to keep; they would be misses. */
bool comparison_knows(const Comparison *comparison, int64_t flat);

/* One element from part `index` of `count` equal parts of the output. Index 0 prefetches them all.
 */
Element comparison_sample(const Comparison *comparison, int64_t index, int64_t count);

/* The magnitude that the derived bound takes for an element. */
double comparison_magnitude(const Comparison *comparison, int64_t flat);

/* Whether the element is held to a number: not excused, NaN, infinite or past the range. */
bool comparison_is_checked(const Comparison *comparison, const Element *element);

/* Whether the reference has only whole numbers, and not only zeros. */
bool comparison_is_whole(const Comparison *comparison);

/* The nearest mismatch after (direction 1) or before (-1) `flat`, wrapping round; -1 if none. */
int64_t comparison_next_mismatch(const Comparison *comparison, int64_t flat, int direction);

/* "c[0, 256]  got unwritten  want 1.25  allowed 1.3e-05" */
char *comparison_describe(const Comparison *comparison, int64_t flat);

/* The character that stands for a grade in a map without colour, and the legend of them. */
char comparison_grade_symbol(uint8_t grade);
extern const char comparison_grade_legend[];

/* Whether each element is a sum of its own, and not one of many that share a statistic. */
bool comparison_has_separate_sums(const Comparison *output);
