/* A mutant is one small edit of a kernel, in two forms: the sites that give a schema its behaviour,
 * and the text that a user would write. */
#pragma once

#include "config/yaml/arena.h"
#include "repair/schema.h"

#include "../kernels/include/worker/schema.h"

/* Sites that are switched on, with the formula that they take, if any. */
typedef struct {
    const EditSite *site;
    const GPtrArray *others; /* or NULL */
    const char *code;        /* as HiplensFormula has it, or NULL */
    double number;
    unsigned char operands[4];
} MutantPart;

typedef struct {
    MutantPart part;          /* has no site if only its own compilation can test the mutant */
    const MutantPart *second; /* or NULL */
    const SourceEdit *edits;  /* NULL if the formulas say what they are */
    int edit_count;
    float cost; /* the lower, the smaller and more usual an edit it is */
    SourceLocation location;
    SourceLocation twin; /* of `second`, if that is the same edit in another statement */
} Mutant;

typedef struct {
    Schema *schema;
    GArray *items;
    bool reads_unset; /* the kernel's fault is that it reads what nothing has written */
    Arena *arena;     /* for all that the items point to */
} Mutants;

Mutants *mutants_new(Schema *schema);
void mutants_free(Mutants *mutants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mutants, mutants_free)

/* Copies what the mutant's `second` and `edits` point to. */
void mutants_add(Mutants *mutants, Mutant mutant);

/* What to add to the cost of replacing `node` with text that may not name all that it does: code
 * seldom has a variable that nothing reads. */
float mutant_orphan_cost(const SyntaxNode *node, const char *text);

/* The text of the smallest expression with an operator around its site; NULL unless it
 * changes a value. */
const char *mutant_context(const Mutant *mutant);

/* Switches its sites on in a choice that has none on. */
void mutant_choose(const Mutant *mutant, HiplensChoice *choice);

/* An array of SourceEdit, whose texts are interned. */
GArray *mutant_edits(const Mutant *mutant);

/* The part's formula, with `own` for its site's value. */
Term mutant_formula(const MutantPart *part, Term own, NumberClass type);

SourceEdit mutant_replace(const SyntaxNode *node, Term term);

/* With its lines, if it has them to itself. */
SourceEdit mutant_delete(const SyntaxNode *statement);

/* On a line of its own, after a statement or at the start of a block. */
SourceEdit mutant_insert(const SyntaxNode *node, bool at_start, const char *statement);
