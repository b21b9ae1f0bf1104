/* What a problem's tensors start with, as flat doubles. */
#pragma once

#include "config/problem.h"
#include "run/store.h"

typedef struct {
    Buffer *buffer; /* NULL for a tensor that is poisoned */
    char *key;      /* for the store; NULL if the values were altered */
} Values;

/* A Values for each of the problem's operands, in an array that clears them. */
GArray *values_generate(const Problem *problem, Store *store, Error **error);

/* A copy that shares the buffers, for values_replace. */
GArray *values_copy(const GArray *all);

/* Takes over `buffer`. */
void values_replace(GArray *all, int operand, Buffer *buffer);

/* The same with subnormal values made zero; NULL if there are none. */
GArray *values_flushed(const Problem *problem, const GArray *all);

static inline const Values *values_at(const GArray *all, int operand)
{
    return &g_array_index(all, Values, operand);
}
