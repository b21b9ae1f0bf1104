// Fills a tensor from a recipe, and turns a recipe or a tensor into flat doubles.
#include "generate.h"

// The host draws a block at a time. Here each thread repeats the draw that its element is part of.
__device__ static Draw draw_for(const Recipe &recipe, uint32_t use, int64_t flat)
{
    return draw_words(recipe.key, use, uint64_t(flat) / RANDOM_BLOCK, flat % RANDOM_DRAWS);
}

__device__ static unsigned quarter_of(int64_t flat)
{
    return unsigned(flat) % RANDOM_BLOCK / RANDOM_DRAWS;
}

__device__ static uint32_t word_at(const Recipe &recipe, uint32_t use, int64_t flat)
{
    const Draw words = draw_for(recipe, use, flat);
    const unsigned quarter = quarter_of(flat);
    return quarter == 0 ? words.a : quarter == 1 ? words.b : quarter == 2 ? words.c : words.d;
}

__device__ static double uniform_at(const Recipe &recipe, int64_t flat)
{
    const double coarse = draw_unit(word_at(recipe, USE_UNIFORM, flat));
    return recipe.fine ? coarse + draw_low_bits(word_at(recipe, USE_UNIFORM_LOW_BITS, flat))
                       : coarse;
}

__device__ static double normal_at(const Recipe &recipe, int64_t flat)
{
    const Draw words = draw_for(recipe, USE_NORMAL, flat);
    const bool odd = quarter_of(flat) % 2;
    const NormalPair pair = draw_normal_pair(odd ? words.b : words.a, odd ? words.d : words.c);
    return quarter_of(flat) < 2 ? pair.first : pair.second;
}

__device__ static double pattern_at(const Recipe &recipe, int64_t flat)
{
    int64_t index[ELEMENTS_RANK_LIMIT];
    int64_t rest = flat;
#pragma unroll 1
    for (int64_t axis = recipe.rank - 1; axis >= 0; axis--) {
        index[axis] = rest % recipe.shape[axis];
        rest /= recipe.shape[axis];
    }
    return recipe_pattern(&recipe, flat, index);
}

__device__ static double value_at(const Recipe &recipe, int64_t flat)
{
    switch (recipe.kind) {
    case RECIPE_UNIFORM:
        return recipe_stretch(&recipe, uniform_at(recipe, flat));
    case RECIPE_INTEGERS:
        return recipe_stretch_whole(&recipe, uniform_at(recipe, flat));
    case RECIPE_NORMAL:
        return recipe_stretch(&recipe, normal_at(recipe, flat));
    case RECIPE_SPECIAL:
        return recipe_special(&recipe, uniform_at(recipe, flat), normal_at(recipe, flat));
    case RECIPE_TABLE:
        return recipe.table[recipe.table_length == 1 ? 0 : flat % recipe.table_length];
    case RECIPE_INDEX:
        return double(flat);
    default:
        return pattern_at(recipe, flat);
    }
}

extern "C" __global__ void generate(const Generation job)
{
    double *doubles = reinterpret_cast<double *>(job.doubles);
    for_each_item(job.count, [&](int64_t i) {
        const uint64_t code =
            coding_encode(&job.tensor.coding, value_at(job.recipe, job.first + i));
        if (doubles)
            doubles[i] = coding_decode(&job.tensor.coding, code);
        else
            elements_store(job.tensor, job.first + i, code);
    });
}

extern "C" __global__ void decode(const Generation job)
{
    double *doubles = reinterpret_cast<double *>(job.doubles);
    for_each_item(job.count,
                  [&](int64_t i) { doubles[i] = elements_value(job.tensor, job.first + i); });
}
