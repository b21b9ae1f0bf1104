#include "tensor/random.h"

#include "tensor/simd.h"

#include <xxhash.h>

enum {
    HALF = RANDOM_BLOCK / 2
};

Random random_named(uint64_t seed, const char *name)
{
    return (Random){.key = XXH64(name, strlen(name), seed)};
}

VECTORIZED static void draw_block(Random random, uint32_t use, int64_t block,
                                  uint32_t *restrict words)
{
    for (uint32_t i = 0; i < RANDOM_DRAWS; i++) {
        Draw drawn = draw_words(random.key, use, (uint64_t)block, i);
        words[i] = drawn.a;
        words[i + RANDOM_DRAWS] = drawn.b;
        words[i + 2 * RANDOM_DRAWS] = drawn.c;
        words[i + 3 * RANDOM_DRAWS] = drawn.d;
    }
}

VECTORIZED static void draw_uniform(Random random, int64_t block, bool fine, double *values)
{
    uint32_t words[RANDOM_BLOCK];
    draw_block(random, USE_UNIFORM, block, words);
#pragma omp simd
    for (int i = 0; i < RANDOM_BLOCK; i++)
        values[i] = draw_unit(words[i]);
    if (!fine)
        return;
    draw_block(random, USE_UNIFORM_LOW_BITS, block, words);
#pragma omp simd
    for (int i = 0; i < RANDOM_BLOCK; i++)
        values[i] += draw_low_bits(words[i]);
}

void random_uniform(Random random, int64_t block, bool fine, double values[RANDOM_BLOCK])
{
    draw_uniform(random, block, fine, values);
}

VECTORIZED static void draw_normal(Random random, int64_t block, double *values)
{
    uint32_t words[RANDOM_BLOCK];
    draw_block(random, USE_NORMAL, block, words);
#pragma omp simd
    for (int i = 0; i < HALF; i++) {
        NormalPair pair = draw_normal_pair(words[i], words[i + HALF]);
        values[i] = pair.first;
        values[i + HALF] = pair.second;
    }
}

void random_normal(Random random, int64_t block, double values[RANDOM_BLOCK])
{
    draw_normal(random, block, values);
}
