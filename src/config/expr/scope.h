/* The names that expressions use. A name's value is computed when it is first used, so the order of
 * definitions does not matter. */
#pragma once

#include "config/expr/parse.h"

/* What the scopes of one case share. */
typedef struct {
    Arena *arena;
    Error **error;
    GHashTable *parsed;                   /* from a scalar to its Expression */
    GHashTable *results;                  /* from a node to the Value that it first had */
    bool (*is_shipped)(const char *file); /* optional; see cause.h */
    int64_t work;
    int depth;
} Evaluation;

typedef struct Slot Slot;
typedef struct Scope Scope;

struct Scope {
    Evaluation *evaluation;
    Scope *parent;
    GHashTable *slots;
    Slot *variable; /* a loop's scope has this alone */
};

struct Slot {
    const char *name;
    bool (*compute)(Slot *slot); /* sets `value`; NULL once it has */
    const Node *node;
    const void *data; /* for `compute` */
    Scope *scope;
    Value value;
    bool busy;
};

/* An outermost scope. Errors from evaluating in it, or in a scope nested in it, go to `error`. */
Scope *scope_new(Arena *arena, Error **error);
Scope *scope_nest(Scope *parent);

/* Adds a name to this scope, replacing any earlier definition in the same scope. */
Slot *scope_define(Scope *scope, Slot slot);

/* Here or in an enclosing scope; NULL if there is none. */
Slot *scope_find(const Scope *scope, const char *name);

bool slot_force(Slot *slot);
