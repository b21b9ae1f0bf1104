/* One compilation: a file, how to build it, and what is wanted from it. Every list is
 * NULL-terminated and none is NULL. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *path;            /* absolute */
    const char *const *entries;  /* kernels, as C++ names them: ns::sgemm<16> */
    const char *const *symbols;  /* __constant__ and __device__ variables to fill */
    const char *const *includes; /* absolute; kernels/include is always searched as well */
    const char *const *defines;  /* NAME=VALUE */
    const char *const *flags;
    Place place; /* of the entry in the config, for an error that has no better one */
} Source;
