/* The kinds of edit that the search tries. Each function adds mutants, and the sites that they
 * need.
 */
#pragma once

#include "repair/mutant.h"

/* Another operator, operand order, bracketing, function or pointer in one expression. */
void expression_edits_add(Mutants *mutants, const SyntaxNode *node);

/* Barriers, resets and initial values at one statement, and moving or removing it. */
void statement_edits_add(Mutants *mutants, const SyntaxNode *node);

/* Formulas are many, so their sites come first. Their mutants are made for the sites that a survey
 * has visited, cheapest first, until there are about `limit`. */
void formula_edits_add_sites(Schema *schema, const SyntaxNode *node);
bool formula_edits_add(Mutants *mutants, const long long *visits, guint limit);

/* One change to several uses of a name, at the sites that formula_edits_add_sites made. */
void name_edits_add(Mutants *mutants);

/* The edits so far, each made in two or more like statements at once. */
void twin_edits_add(Mutants *mutants);

/* For a statement that is a copy of an earlier one in its block: a like name for one of its
 * variables throughout. Each needs its own compilation. */
void twin_edits_add_renamings(Mutants *mutants, const SyntaxNode *statement);

/* Edits of types, array sizes and waits, each of which needs its own compilation. They are for a
 * case that has these findings. */
void declaration_edits_add(Mutants *mutants, const Problem *problem, const GPtrArray *findings);
