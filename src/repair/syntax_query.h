/* Questions about a syntax tree: what is inside a node, and what a name means. */
#pragma once

#include "repair/syntax.h"

/* The node after this one in its function's order if it is inside `outer`, or else NULL. */
const SyntaxNode *syntax_next_in(const SyntaxNode *outer, const SyntaxNode *node);

#define SYNTAX_EACH(node, outer)                                                                   \
    for (const SyntaxNode *(node) = (outer); (node); (node) = syntax_next_in(outer, node))

/* What is inside any brackets. */
const SyntaxNode *syntax_bare(const SyntaxNode *node);

SourceLocation syntax_location(const SyntaxNode *node);

/* The variable or parameter of that name that is in scope at an offset inside `node`, or NULL. */
const SyntaxNode *syntax_look_up(const SyntaxNode *node, int offset, const char *name);

/* The variable that a name, or a chain of members, starts with; NULL if it is not the function's.
 */
const SyntaxNode *syntax_variable(const SyntaxNode *name);

/* Whether its function sets a variable of that name after the declaration. */
bool syntax_is_assigned(const SyntaxNode *variable);

/* Whether every name in `expression` has a like-typed meaning at an offset inside `node`. */
bool syntax_can_move(const SyntaxNode *expression, const SyntaxNode *node, int offset);
