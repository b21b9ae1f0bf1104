/* Random numbers by position, a block at a time. They are the same on every machine. */
#pragma once

#include "../kernels/include/utility/draws.h"

typedef struct {
    uint64_t key;
} Random;

Random random_named(uint64_t seed, const char *name);

/* Block number `block` of a sequence. `fine` gives a uniform value 52 random bits, not 32, at twice
 * the cost. Uniform values lie strictly between 0 and 1, and are independent of the normal ones. */
void random_uniform(Random random, int64_t block, bool fine, double values[RANDOM_BLOCK]);
void random_normal(Random random, int64_t block, double values[RANDOM_BLOCK]);
