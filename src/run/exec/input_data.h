/* What a problem's tensors start with. */
#pragma once

#include "config/resolve/problem.h"
#include "run/exec/buffer_cache.h"
#include "tensor/handle.h"

typedef struct {
    TensorHandle *handle; /* NULL for a tensor that is poisoned */
    char *key;            /* for the cache; NULL if the values were mutated */
} InputData;

/* An InputData for each of the problem's tensors, in an array that clears them. */
GArray *input_data_generate(const Problem *problem, BufferCache *cache, Error **error);

/* A copy that shares the values, for input_data_replace. */
GArray *input_data_copy(const GArray *all);

/* Takes over `buffer`, of flat doubles. */
void input_data_replace(GArray *all, int spec, ShmBuffer *buffer);

/* The same with a handle, or NULL, to which it takes a reference. */
void input_data_share(GArray *all, int spec, TensorHandle *handle);

/* The same with subnormal values made zero; NULL if there are none. */
GArray *input_data_flushed(const Problem *problem, const GArray *all);

/* The same with NaN and infinity made zero; NULL if there are none. */
GArray *input_data_finite(const Problem *problem, const GArray *all);

/* The same with the floating-point inputs times `factor`, and each value then moved by a few per
 * cent of its size or of the input's spread, whichever is less. That changes how every step of a
 * kernel rounds, and little else. NULL if there is no memory for them. */
GArray *input_data_perturbed(const Problem *problem, const GArray *all, double factor);

static inline const InputData *input_data_at(const GArray *all, int spec)
{
    g_assert((guint)spec < all->len);
    return &g_array_index(all, InputData, spec);
}
