/* The table of generators: how each is written, and how it computes its values. */
#pragma once

#include "../kernels/include/utility/recipe.h"
#include "tensor/format.h"
#include "tensor/layout.h"
#include "tensor/random.h"

typedef struct {
    const char *name;
    const char *usage;   /* "uniform MIN MAX" */
    const char *example; /* "uniform -1 1"; NULL if it takes a path */
    const char *help;
} GeneratorInfo;

/* What the values depend on. */
typedef struct {
    const Format *format;
    Layout layout;
    double numbers[2]; /* that follow the generator's name */
    int given;         /* how many of those the config wrote */
    GArray *list;      /* of double: every number, if the kind takes a list */
    SourceLocation location;
    Recipe recipe;
} GeneratorSetup;

/* What follows a generator's name. */
typedef enum {
    TAKES_NUMBERS,
    TAKES_LIST,
    TAKES_EXPRESSION,
    TAKES_PATH,
} GeneratorSyntax;

typedef struct {
    GeneratorInfo info;
    GeneratorSyntax syntax;
    int min_numbers;
    int max_numbers;
    RecipeKind recipe;
    /* Optional: checks the numbers against the tensor, and completes the recipe. */
    bool (*prepare)(GeneratorSetup *setup, Error **error);
    /* Gives RANDOM_BLOCK values from `first`, which is a multiple of that. A pattern has no such
     * function, and nor has a generator of a file or an expression. */
    void (*fill)(const GeneratorSetup *setup, int64_t first, double *values);
} GeneratorKind;

/* NULL past the end of the table. */
const GeneratorKind *generator_kinds_at(int index);

const GeneratorKind *generator_kinds_find(const char *name, SourceLocation location, Error **error);

/* Replaces an infinity by the nearest finite value, if the tensor's format has no infinity. */
double generator_kinds_representable(const GeneratorSetup *setup, double value);
