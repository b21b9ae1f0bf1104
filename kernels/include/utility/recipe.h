/* A generator as plain data, and its values before rounding, on the host and on a device. */
#pragma once

#include "draws.h"
#include "elements.h"

typedef enum {
    RECIPE_NONE, /* only the host can give the values */
    RECIPE_UNIFORM,
    RECIPE_INTEGERS,
    RECIPE_NORMAL,
    RECIPE_SPECIAL,
    RECIPE_TABLE,
    RECIPE_INDEX,
    /* The rest are patterns: they depend on the element's indices. */
    RECIPE_CHECKERBOARD,
    RECIPE_SEQUENTIAL,
    RECIPE_DIAGONAL,
    RECIPE_SHUFFLED_ROWS,
    RECIPE_DISTINCT,
} RecipeKind;

enum {
    RECIPE_TABLE_LIMIT = 12,
    SPECIAL_ONE_IN = 8,
};

typedef struct {
    RecipeKind kind;
    int fine; /* a uniform value has 52 random bits, not 32 */
    uint64_t key;
    double origin; /* a random value is origin + scale * the draw */
    double scale;
    int64_t number; /* the sequential axis, the diagonal's axes, or the bound of distinct values */
    int64_t rank;
    int64_t shape[ELEMENTS_RANK_LIMIT];
    int64_t table_length;
    double table[RECIPE_TABLE_LIMIT]; /* values to repeat, the special ones, or the diagonal's */
} Recipe;

PORTABLE double recipe_stretch(const Recipe *recipe, double drawn)
{
    return recipe->origin + recipe->scale * drawn;
}

PORTABLE double recipe_stretch_whole(const Recipe *recipe, double uniform)
{
    return recipe->origin + floor(recipe->scale * uniform);
}

PORTABLE double recipe_special(const Recipe *recipe, double uniform, double normal)
{
    int choice = (int)(uniform * (double)(recipe->table_length * SPECIAL_ONE_IN));
    return choice < recipe->table_length ? recipe->table[choice] : normal;
}

PORTABLE double recipe_pattern(const Recipe *recipe, int64_t flat, const int64_t *index)
{
    const int64_t last = recipe->rank - 1;
    int64_t sum = 0;
    switch (recipe->kind) {
    case RECIPE_CHECKERBOARD:
        for (int64_t axis = 0; axis <= last; axis++)
            sum += index[axis];
        return sum % 2 ? -1 : 1;
    case RECIPE_SEQUENTIAL:
        return (double)index[recipe->number];
    case RECIPE_DIAGONAL:
        for (int64_t back = 1; back < recipe->number; back++)
            if (index[last - back] != index[last])
                return 0;
        return recipe->table[0];
    case RECIPE_SHUFFLED_ROWS:
        return last < 0 ? 0
                        : (double)draw_shuffled(recipe->key, flat / recipe->shape[last],
                                                recipe->shape[last], index[last]);
    default:
        return (double)draw_shuffled(recipe->key, 0, recipe->number, flat);
    }
}
