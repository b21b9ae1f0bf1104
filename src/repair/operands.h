/* What an edit may bring into a function's expressions: the numbers that are in scope, and the
 * loads that the function makes elsewhere. */
#pragma once

#include "repair/term.h"

typedef struct {
    const char *text;
    NumberClass type;
    const char *variable;   /* the function's own that it starts with, or NULL */
    const char *spelling;   /* of that variable's type, if the operand is a member of it */
    const SyntaxNode *load; /* or NULL */
    int uses;               /* in the function */
    bool is_uniform;        /* a parameter, a constant, a size of the launch, or made of those */
    bool is_local;          /* a variable that is neither a parameter nor a constant */
    bool is_builtin;
} Operand;

/* An array of Operand, short enough for a schema's frame. `axes` has a bit for each axis of the
 * grid or the block that a launch uses. */
GArray *operands_list(const Syntax *syntax, const SyntaxFunction *function, int axes);

/* The indices, as bytes, of those that can be evaluated just before `node`. */
GByteArray *operands_in_scope(const GArray *operands, const SyntaxNode *node);

static inline const Operand *operand_at(const GArray *operands, guint index)
{
    g_assert(index < operands->len);
    return &g_array_index(operands, Operand, index);
}
