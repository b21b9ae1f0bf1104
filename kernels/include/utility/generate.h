/* The argument of generate.hip's kernels. */
#pragma once

#include "recipe.h"

typedef struct {
    Elements tensor;
    Recipe recipe; /* `decode` has no use for it */
    int64_t first; /* a flat index */
    int64_t count;
    uint64_t doubles; /* where the values go; 0 has `generate` store them in the tensor */
} Generation;
