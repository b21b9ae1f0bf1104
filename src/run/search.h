/* What audit and shrink share: running many variations of a case within a time budget. */
#pragma once

#include "run/runner.h"

enum {
    DEFAULT_BUDGET = 30
};

typedef struct {
    RunOptions run;
    double budget; /* seconds, checked between cases; 0 for the default */

    /* Optional. Lends each case's result, with what was tried and the share of the work done. */
    void (*on_case)(Result *result, const char *what, double progress, void *context);
    void *context;
} SearchOptions;

typedef struct {
    Runner *runner;
    const SearchOptions *options;
    gint64 started;
    int64_t runs;
    bool cancelled;
} Search;

Search search_begin(Runner *runner, const SearchOptions *options);

/* The share of the budget that is spent; 1 or more once the search must stop. */
double search_spent(const Search *search);

/* Runs a case for its verdict alone, on `runner` with `options`; NULL if cancelled. */
Result *search_try(Search *search, Runner *runner, Case *selected, RunOptions options,
                   const char *what, double progress);

/* Runs a result's case again as it was run, with all its findings; NULL if cancelled. */
Result *search_explain(Search *search, const Result *result);

/* One number that may be varied: a size, or an item of a size that is a list. */
typedef struct {
    const Param *param;
    int item; /* -1 for the param itself */
    int64_t value;
} Dimension;

/* The problem's dimensions, pointing into it. Sizes that follow from others are left out. */
GArray *search_dimensions(const Problem *problem);

Label search_dimension_name(const Dimension *dimension);

/* `base` with those params set whose dimensions no longer have the problem's values. */
Case *search_with_dimensions(Case *base, const GArray *dimensions);

/* Whether an input's generator gives numbers of both signs, so that any others will do. Indices,
 * variances and the like are kept as they are. */
bool search_input_is_free(const Operand *operand);

Case *search_with_generator(Case *base, const Operand *operand, const char *generator);
