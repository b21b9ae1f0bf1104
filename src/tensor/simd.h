/* What the loops over many elements share. */
#pragma once

#include "../kernels/include/utility/portable.h"

/* Builds a function for each width of vector; the loader picks what the processor has. */
#ifdef __x86_64__
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif
