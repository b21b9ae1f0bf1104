#include "tensor/generator_kinds.h"

#include "tensor/simd.h"

#include <math.h>

enum {
    BLOCK = RANDOM_BLOCK,
};

static bool is_whole(double number)
{
    return isfinite(number) && number == floor(number);
}

double generator_kinds_representable(const GeneratorSetup *setup, double value)
{
    const Format *format = setup->format;
    return isinf(value) && !format->has_infinity ? CLAMP(value, format->lowest, format->max)
                                                 : value;
}

static Random random_of(const GeneratorSetup *setup)
{
    return (Random){.key = setup->recipe.key};
}

static bool prepare_constant(GeneratorSetup *setup, G_GNUC_UNUSED Error **error)
{
    setup->recipe.table[0] = generator_kinds_representable(setup, setup->numbers[0]);
    setup->recipe.table_length = 1;
    return true;
}

static bool prepare_ones(GeneratorSetup *setup, Error **error)
{
    setup->numbers[0] = 1;
    return prepare_constant(setup, error);
}

static void fill_constant(const GeneratorSetup *setup, G_GNUC_UNUSED int64_t first, double *values)
{
    double value = setup->recipe.table[0];
    for (int i = 0; i < BLOCK; i++)
        values[i] = value;
}

static bool prepare_uniform(GeneratorSetup *setup, Error **error)
{
    if (!isfinite(setup->numbers[1] - setup->numbers[0]))
        return error_set(error, setup->location, "the range from MIN to MAX must be finite");
    if (setup->numbers[0] > setup->numbers[1])
        return error_set(error, setup->location, "MIN must not be above MAX");
    setup->recipe.origin = setup->numbers[0];
    setup->recipe.scale = setup->numbers[1] - setup->numbers[0];
    setup->recipe.fine = setup->recipe.kind == RECIPE_INTEGERS ? setup->recipe.scale > 0x1p20
                                                               : setup->format->bits > 32;
    return true;
}

VECTORIZED static void stretch(const Recipe *recipe, double *restrict values)
{
#pragma omp simd
    for (int i = 0; i < BLOCK; i++)
        values[i] = recipe_stretch(recipe, values[i]);
}

static void fill_uniform(const GeneratorSetup *setup, int64_t first, double *values)
{
    random_uniform(random_of(setup), first / BLOCK, setup->recipe.fine, values);
    stretch(&setup->recipe, values);
}

static bool prepare_integers(GeneratorSetup *setup, Error **error)
{
    if (!is_whole(setup->numbers[0]) || !is_whole(setup->numbers[1]))
        return error_set(error, setup->location, "MIN and MAX must be whole numbers");
    if (setup->numbers[0] >= setup->numbers[1])
        return error_set(error, setup->location, "MAX is excluded, so it must be above MIN");
    return prepare_uniform(setup, error);
}

VECTORIZED static void stretch_whole(const Recipe *recipe, double *restrict values)
{
#pragma omp simd
    for (int i = 0; i < BLOCK; i++)
        values[i] = recipe_stretch_whole(recipe, values[i]);
}

static void fill_integers(const GeneratorSetup *setup, int64_t first, double *values)
{
    random_uniform(random_of(setup), first / BLOCK, setup->recipe.fine, values);
    stretch_whole(&setup->recipe, values);
}

static bool prepare_exact(GeneratorSetup *setup, Error **error)
{
    const Format *format = setup->format;
    bool coarse = format->bits <= 8 || format == format_find("bf16");
    double limit = coarse ? 2 : format->bits / 4.0;
    setup->numbers[0] = fmax(-limit, ceil(format->lowest));
    setup->numbers[1] = limit + 1;
    return prepare_uniform(setup, error);
}

static bool prepare_normal(GeneratorSetup *setup, Error **error)
{
    if (!isfinite(setup->numbers[0]) || !isfinite(setup->numbers[1]))
        return error_set(error, setup->location, "MEAN and STDDEV must be finite");
    if (setup->numbers[1] < 0)
        return error_set(error, setup->location, "STDDEV must not be negative");
    setup->recipe.origin = setup->numbers[0];
    setup->recipe.scale = setup->numbers[1];
    return true;
}

static void fill_normal(const GeneratorSetup *setup, int64_t first, double *values)
{
    random_normal(random_of(setup), first / BLOCK, values);
    stretch(&setup->recipe, values);
}

static bool prepare_special(GeneratorSetup *setup, G_GNUC_UNUSED Error **error)
{
    const Format *format = setup->format;
    double subnormal = format->min_normal - format->smallest;
    double infinity = format->has_infinity ? INFINITY : format->max;
    const double specials[RECIPE_TABLE_LIMIT] = {
        0,
        -0.0,
        format->smallest,
        -format->smallest,
        subnormal,
        -subnormal,
        format->max,
        format->lowest,
        infinity,
        -infinity,
        NAN,
        format->min_normal,
    };
    memcpy(setup->recipe.table, specials, sizeof specials);
    setup->recipe.table_length = G_N_ELEMENTS(specials);
    return true;
}

static void fill_special(const GeneratorSetup *setup, int64_t first, double *values)
{
    double choices[BLOCK];
    random_uniform(random_of(setup), first / BLOCK, false, choices);
    random_normal(random_of(setup), first / BLOCK, values);
    for (int i = 0; i < BLOCK; i++)
        values[i] = recipe_special(&setup->recipe, choices[i], values[i]);
}

static void fill_index(G_GNUC_UNUSED const GeneratorSetup *setup, int64_t first, double *values)
{
    for (int i = 0; i < BLOCK; i++)
        values[i] = (double)(first + i);
}

static bool prepare_sequential(GeneratorSetup *setup, Error **error)
{
    int rank = setup->layout.rank;
    double axis = setup->numbers[0];
    if (!is_whole(axis) || axis < -rank || axis >= rank)
        return error_set(error, setup->location, "a tensor of rank %d has no axis %g", rank, axis);
    setup->recipe.number = (int64_t)(axis < 0 ? axis + rank : axis);
    return true;
}

static bool prepare_diagonal(GeneratorSetup *setup, Error **error)
{
    int rank = setup->layout.rank;
    double *numbers = setup->numbers;
    setup->recipe.table[0] =
        setup->given < 1 ? 1 : generator_kinds_representable(setup, numbers[0]);
    if (setup->given < 2)
        numbers[1] = MIN(rank, 2);
    else if (!is_whole(numbers[1]) || numbers[1] < 1 || numbers[1] > rank)
        return error_set(error, setup->location,
                         "D counts axes, so it must be from 1 to the tensor's rank, %d", rank);
    setup->recipe.number = (int64_t)numbers[1];
    return true;
}

static bool prepare_values(GeneratorSetup *setup, G_GNUC_UNUSED Error **error)
{
    double *list = (double *)setup->list->data;
    for (guint i = 0; i < setup->list->len; i++)
        list[i] = generator_kinds_representable(setup, list[i]);
    if (setup->list->len > RECIPE_TABLE_LIMIT) {
        setup->recipe.kind = RECIPE_NONE;
        return true;
    }
    memcpy(setup->recipe.table, list, setup->list->len * sizeof *list);
    setup->recipe.table_length = setup->list->len;
    return true;
}

static void fill_values(const GeneratorSetup *setup, int64_t first, double *values)
{
    for (int i = 0; i < BLOCK; i++)
        values[i] = g_array_index(setup->list, double, (first + i) % setup->list->len);
}

static bool prepare_permutation(GeneratorSetup *setup, Error **error)
{
    double count = setup->numbers[0];
    int64_t elements = layout_elements(&setup->layout);
    if (setup->given && (!is_whole(count) || count < (double)elements || count > 0x1p52))
        return error_set(error, setup->location,
                         "N must be a whole number from %s, the tensor's elements, to 2^52",
                         text_count(elements).text);
    if (setup->given)
        setup->recipe.kind = RECIPE_DISTINCT;
    setup->recipe.number = (int64_t)count;
    return true;
}

static const GeneratorKind kinds[] = {
    {.info = {.name = "uniform",
              .usage = "uniform MIN MAX",
              .example = "uniform -1 1",
              .help = "reals spread evenly from MIN to MAX"},
     .min_numbers = 2,
     .max_numbers = 2,
     .recipe = RECIPE_UNIFORM,
     .prepare = prepare_uniform,
     .fill = fill_uniform},
    {.info = {.name = "normal",
              .usage = "normal MEAN STDDEV",
              .example = "normal 0 1",
              .help = "reals from a normal distribution"},
     .min_numbers = 2,
     .max_numbers = 2,
     .recipe = RECIPE_NORMAL,
     .prepare = prepare_normal,
     .fill = fill_normal},
    {.info = {.name = "integers",
              .usage = "integers MIN MAX",
              .example = "integers -3 4",
              .help = "whole numbers from MIN up to but excluding MAX"},
     .min_numbers = 2,
     .max_numbers = 2,
     .recipe = RECIPE_INTEGERS,
     .prepare = prepare_integers,
     .fill = fill_integers},
    {.info = {.name = "exact",
              .usage = "exact",
              .example = "exact",
              .help = "small integers, so that sums are exact in any order"},
     .recipe = RECIPE_INTEGERS,
     .prepare = prepare_exact,
     .fill = fill_integers},
    {.info = {.name = "zeros", .usage = "zeros", .example = "zeros", .help = "0 everywhere"},
     .recipe = RECIPE_TABLE,
     .prepare = prepare_constant,
     .fill = fill_constant},
    {.info = {.name = "ones", .usage = "ones", .example = "ones", .help = "1 everywhere"},
     .recipe = RECIPE_TABLE,
     .prepare = prepare_ones,
     .fill = fill_constant},
    {.info = {.name = "constant",
              .usage = "constant V",
              .example = "constant 2",
              .help = "V everywhere"},
     .min_numbers = 1,
     .max_numbers = 1,
     .recipe = RECIPE_TABLE,
     .prepare = prepare_constant,
     .fill = fill_constant},
    {.info = {.name = "checkerboard",
              .usage = "checkerboard",
              .example = "checkerboard",
              .help = "+1 where the indices sum to an even number, else -1"},
     .recipe = RECIPE_CHECKERBOARD},
    {.info = {.name = "sequential",
              .usage = "sequential AXIS",
              .example = "sequential 0",
              .help = "the index along AXIS"},
     .min_numbers = 1,
     .max_numbers = 1,
     .recipe = RECIPE_SEQUENTIAL,
     .prepare = prepare_sequential},
    {.info = {.name = "diagonal",
              .usage = "diagonal [V [D]]",
              .example = "diagonal",
              .help = "V (1) where the last D (2) indices are equal, else 0"},
     .min_numbers = 0,
     .max_numbers = 2,
     .recipe = RECIPE_DIAGONAL,
     .prepare = prepare_diagonal},
    {.info = {.name = "index", .usage = "index", .example = "index", .help = "the flat index"},
     .recipe = RECIPE_INDEX,
     .fill = fill_index},
    {.info = {.name = "permutation",
              .usage = "permutation [N]",
              .example = "permutation",
              .help = "a shuffle of each row's indices, or distinct numbers below N"},
     .max_numbers = 1,
     .recipe = RECIPE_SHUFFLED_ROWS,
     .prepare = prepare_permutation},
    {.info = {.name = "special",
              .usage = "special",
              .example = "special",
              .help = "normal values mixed with zeros, subnormals, maxima, Inf and NaN"},
     .recipe = RECIPE_SPECIAL,
     .prepare = prepare_special,
     .fill = fill_special},
    {.info = {.name = "values",
              .usage = "values V...",
              .example = "values 3 1 4",
              .help = "these numbers in order, repeated or cut to fill the tensor"},
     .syntax = TAKES_LIST,
     .recipe = RECIPE_TABLE,
     .prepare = prepare_values,
     .fill = fill_values},
    {.info = {.name = "expr",
              .usage = "expr EXPRESSION",
              .example = "expr flat % 7",
              .help = "an expression over the indices i0, i1, ... and flat"},
     .syntax = TAKES_EXPRESSION},
    {.info = {.name = "file",
              .usage = "file PATH",
              .example = NULL,
              .help = "FILE.npy, FILE.npz:KEY or FILE.safetensors:KEY"},
     .syntax = TAKES_PATH},
};

const GeneratorKind *generator_kinds_at(int index)
{
    return index >= 0 && index < (int)G_N_ELEMENTS(kinds) ? &kinds[index] : NULL;
}

const GeneratorKind *generator_kinds_find(const char *name, SourceLocation location, Error **error)
{
    const char *known[G_N_ELEMENTS(kinds) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        known[i] = kinds[i].info.name;
        if (g_ascii_strcasecmp(known[i], name) == 0)
            return &kinds[i];
    }
    error_set(error, location, "unknown generator '%s'", name);
    error_suggest(error, name, known);
    return NULL;
}
