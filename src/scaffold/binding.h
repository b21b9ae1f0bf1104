/* Decides what a draft passes for each of a kernel's parameters: an operation's tensors and sizes,
 * or else tensors and params of the draft's own. A struct is bound member by member. */
#pragma once

#include "config/resolve/problem.h"
#include "scaffold/formula.h"
#include "scaffold/kernel_list.h"

typedef enum {
    LEAF_UNBOUND,
    LEAF_EXPRESSION, /* of what the config has anyway, or null */
    LEAF_PARAM,      /* the rest are the draft's own, and go by the leaf's name */
    LEAF_SIZE,       /* a param that is an extent of every tensor */
    LEAF_INPUT,
    LEAF_OUTPUT,
} LeafKind;

/* A pointer or a number among the parameters. Text is interned. */
typedef struct {
    const Variable *variable;
    const char *name; /* one that a config can use, and that no other leaf has */
    LeafKind kind;
    const char *argument;
    const char *value;   /* of a param */
    bool is_from_launch; /* the value or the argument is the file's own, and no guess */
} Leaf;

typedef struct {
    GArray *leaves;       /* of Leaf, in the parameters' order */
    Problem *operation;   /* or NULL */
    GPtrArray *constants; /* the operation's param that each of the kernel's stands for, or NULL */
    GString *settings;    /* lines for the params that are no leaves */
    const char *output;   /* the first one's name */
    bool is_shapeless;    /* the tensors are the draft's own, and no number says how large */
    bool adds_rows; /* they have a first axis that no number gives, and a param `rows` for it */
    Meanings *in_launch; /* of the launch's formulas */
    Meanings *in_body;   /* of the body's */
} Bindings;

/* `operation` may be NULL. Fails if the kernel does not fit it. */
Bindings *binding_new(const Kernel *kernel, const Problem *operation, Error **error);
void binding_free(Bindings *binding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bindings, binding_free)

const Leaf *binding_find(const Bindings *binding, const Variable *variable);
