/* An error in a shipped formula comes from a value that the user gave. This finds that value among
 * those that the formula depends on, and locates the error at its line or its setting. */
#pragma once

#include "config/expr/scope.h"

typedef struct {
    Scope *scope;
    const Node *node;             /* where the error arose */
    const Expression *expression; /* optional: the part of the node whose value is at fault */
    const Value *value;           /* optional: that value */
    bool is_too_large;            /* so the largest number is the likeliest cause */
} Failure;

/* The likeliest of the user's values, other than those in the failing node's file; or NULL. */
const Node *cause_find(const Failure *failure, const char *message);

/* As node_blame, but an error in a shipped file goes to its cause, and its advice names the
 * formula. Returns false. */
bool cause_blame(const Failure *failure, int offset, Error **error);
