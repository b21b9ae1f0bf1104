/* The pointers and numbers among a kernel's parameters, and what a draft passes for each. */
#pragma once

#include "config/resolve/problem.h"
#include "scaffold/formula.h"
#include "scaffold/kernel_list.h"

#define STRIDE_NAMES "^ld|stride|pitch"
#define BLOCK_SIZE_NAMES "^(block_?(size|dim)\\w*|(n_?|num_?)?threads)$"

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

static inline Leaf *leaf_first(const Bindings *binding)
{
    return (Leaf *)binding->leaves->data;
}

static inline Leaf *leaf_end(const Bindings *binding)
{
    return leaf_first(binding) + binding->leaves->len;
}

bool leaf_name_matches(const char *name, const char *pattern);
bool leaf_is_integer(const Leaf *leaf);
bool leaf_may_be_size(const Leaf *leaf);

/* If the kernel's body is not seen to use a pointer, its declaration decides whether it is an
 * output. */
bool leaf_is_written(const Bindings *binding, const Leaf *pointer);

void leaf_bind(Bindings *binding, Leaf *leaf, LeafKind kind, const char *argument);

/* Binds a number that the file's launch computes from what has a meaning already. */
bool leaf_bind_as_launched(Bindings *binding, Leaf *leaf);
