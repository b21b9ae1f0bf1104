/* Searches for a small edit after which a kernel passes.
 *
 * Mutants run in rounds on the small case, cheapest first, and those that pass are screened. The
 * rounds go on a little past the first that survives, to find its rivals on other lines. The best
 * are then compiled as real edits and checked. The budget is a count of launches, which is less for
 * a case that has more work in it. */
#pragma once

#include "repair/candidates.h"

typedef enum {
    EDIT_REPAIRS, /* it passed the checks */
    EDIT_PASSES,  /* in the schema, the cases that it was tried on */
    EDIT_MENDS,   /* some wrong elements of the failing case, and it spoils none */
} EditSuccess;

typedef struct {
    EditSuccess success;
    Patch patch;
    SourceLocation location;
    SourceLocation twin;  /* a second line that it changes in the same way, if any */
    const char *code;     /* the expression around what it changes, or NULL; interned */
    const char *flaw;     /* why it is no repair although it passes, or NULL; see flaws.h */
    double cost;          /* the lower, the likelier it is what the author would write */
    CheckOutcome outcome; /* of one that passes, only its count of cases */
    bool is_traced;
    int64_t mended;
} FoundEdit;

typedef struct {
    GArray *edits;    /* FoundEdit: repairs first, then by cost, and no two on one line */
    int64_t wrong;    /* elements of the failing case */
    int64_t mutants;  /* that were tried */
    int64_t launches; /* of the schema */
    bool ran_out;
    Error *obstacle; /* why edits could not be tried in a schema, or NULL */
} MutantSearch;

MutantSearch mutant_search_run(const MutantSearchOptions *options);
void mutant_search_clear(MutantSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MutantSearch, mutant_search_clear)
