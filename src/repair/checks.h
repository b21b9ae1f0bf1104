/* What an edit must pass before it is offered as a repair: the failing case, other seeds, other
 * shapes and the trace, all with the edit really compiled in.
 *
 * A kernel may take only some shapes without saying so in `requires`. So a shape that failed before
 * the edit may still fail, if most pass and each size passes at some other value. */
#pragma once

#include "runner/runner.h"

typedef struct {
    Runner *original_runner;
    Result *original;
    Runner *runner; /* the emulator's, if the case fails there */
    Result *small;
    RunOptions run; /* its engine and time-out */
} Failure;

typedef struct {
    Case *selected;
    char *what;    /* "n = 257" */
    int dimension; /* that it alone varies, or -1 */
    bool is_required;
    bool shares_build; /* with the small case */
    bool is_near_small;
    bool passed_before;
    bool has_other_values;
    bool is_stress; /* it need not pass, and a schema only compares edits on it */
} CheckedCase;

typedef struct {
    Failure failure;
    GArray *cases; /* CheckedCase; most vary the first */
    int64_t runs;
} Checks;

typedef enum {
    CHECK_PASSED,
    CHECK_FAILED,
    CHECK_FAILED_TRACE, /* its numbers were right */
} CheckVerdict;

typedef struct {
    CheckVerdict verdict;
    uint64_t failed; /* a bit for each case */
    int passed;
    int unmended;               /* cases that fail with the edit as they did without it */
    const char *first_unmended; /* lent by the checks */
} CheckOutcome;

/* Runs each case as the kernel is, to learn which pass. */
Checks *checks_new(const Failure *failure);
void checks_free(Checks *checks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checks, checks_free)

/* `edits` is an array of SourceEdit. */
CheckOutcome checks_run(Checks *checks, const GArray *edits);

/* Whether the small case passes with these edits. It is traced only if the numbers do not show its
 * fault. */
bool failure_is_mended(const Failure *failure, const GArray *edits);

/* The same, or else whether the failing case's wrong numbers come right: the small case may be one
 * that even the right kernel does not take. */
bool checks_show_promise(Checks *checks, const GArray *edits);

/* Whether a sample of these Comparisons' answers has NaN or infinity, as when a reference itself
 * overflows. A pass then says little. */
bool checks_want_non_finite(const GPtrArray *outputs);

static inline const CheckedCase *checks_case(const Checks *checks, guint index)
{
    g_assert(index < checks->cases->len);
    return &g_array_index(checks->cases, CheckedCase, index);
}
