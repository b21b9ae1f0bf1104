/* The state of one resolution of a case into a problem, shared by the files of this folder. */
#pragma once

#include "config/expr/eval.h"
#include "config/load/config_internal.h"
#include "config/resolve/problem.h"

typedef struct {
    Problem problem; /* first, so that a Problem is a Resolver */
    Arena *arena;
    EngineChoice engine;
    const char *asked_kernel; /* or NULL */
    Target target;            /* its arch is interned */
    bool lists_slices;
    const int64_t *slice_lengths; /* or NULL; only while it resolves */
    Error *error;
    const Node *root;   /* the case's tree */
    GArray *changes;    /* of Override: what the settings change */
    Scope *scope;       /* params, lets, tensors and the device */
    GArray *tensors;    /* what `problem.tensors` will point to */
    const Node *kernel; /* the chosen one, and its scope */
    Scope *kernel_scope;
} Resolver;
