/* All the mutants of one kernel, with the schema that runs them. */
#pragma once

#include "repair/patch.h"
#include "repair/trial_case.h"

typedef struct {
    SourceLocation location;
    double weight; /* from 0 to 1 */
} SuspectLine;

typedef struct {
    Checks *checks;
    const GArray *suspects; /* SuspectLine; their edits are tried sooner */
    const GArray *lines;    /* SuspectLine: each statement, by how well a fault there would fit */
    bool (*is_editable)(const char *path);
} MutantSearchOptions;

typedef struct {
    const MutantSearchOptions *options;
    Syntax *syntax;
    Schema *schema;
    Mutants *mutants;
    bool is_cut; /* the code has more sites, or more mutants, than there is room for */
} Candidates;

/* With every site, and every mutant but those of formulas. */
Candidates *candidates_new(const MutantSearchOptions *options, Error **error);
void candidates_free(Candidates *candidates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Candidates, candidates_free)

/* As trial_case_new, but it leaves out the sites of any line that does not compile. */
TrialCase *candidates_open(Candidates *candidates, Case *selected, Error **error);

/* Adds the formulas of the sites that have visits, and twins. It moves the mutants in memory. */
void candidates_add_formulas(Candidates *candidates, const long long *visits, guint limit);

/* Of its line among the suspects, from 0; or -1. */
int candidates_rank(const Candidates *candidates, const Mutant *mutant);

/* Its cost, less what its line's suspicion takes off. */
double candidates_cost(const Candidates *candidates, const Mutant *mutant);

/* What to add to the cost of one that passes, for how ill a fault in its line fits. */
double candidates_line_cost(const Candidates *candidates, const Mutant *mutant);

/* Its `diff` is NULL if the edit changes nothing. */
Patch candidates_patch(const Candidates *candidates, const Mutant *mutant);
