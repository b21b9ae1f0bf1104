/* Input values. Each depends only on the seed, the tensor's name and the element's index. */
#pragma once

#include "tensor/formula.h"
#include "tensor/generator_kinds.h"

typedef struct TensorHandle TensorHandle;

/* The table in order; NULL past its end. */
const GeneratorInfo *generator_info_at(int index);

/* A generator bound to one tensor. It is immutable, so threads may share it. */
typedef struct Generator Generator;

typedef struct {
    const char *name;
    const Format *format;
    Layout layout;
    uint64_t seed;
    const Formula *formula; /* made from generator_expression, if the text has one */
} GeneratorTarget;

/* Where in `text` the expression of an `expr` generator starts; NULL for any other text. */
const char *generator_expression(const char *text);

/* Parses `text` and checks it against the tensor. A path is relative to `place`'s file, or to the
 * current folder when there is none; the file is not read until values are asked for. */
Generator *generator_new(const char *text, SourceLocation location, const GeneratorTarget *target,
                         Error **error);
void generator_free(Generator *generator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Generator, generator_free)

/* The canonical spelling, and the absolute path that it reads, with any :KEY, or NULL. */
const char *generator_text(const Generator *generator);
const char *generator_file(const Generator *generator);

/* Text that differs whenever the values may, for the same tensor, seed and file contents. */
const char *generator_identity(const Generator *generator);

/* The generator as a device takes it. Its kind is RECIPE_NONE if no device can. */
const Recipe *generator_recipe(const Generator *generator);

/* The finite values of a file that its tensor's format turns to infinity or NaN, or saturates. */
typedef struct {
    int64_t count;
    int64_t first; /* a flat index */
    double value;  /* there, in the file */
} Overflow;

/* `values` are all that generator_values gave. The file is read again only where they are at the
 * edge of the range. */
Overflow generator_overflow(const Generator *generator, const TensorHandle *values);

/* The path in what follows "file ", which may be in quotes. The caller frees it. */
char *generator_unquote(const char *words);

/* `count` values from flat index `first`, each one that the format holds. A large count uses all
 * cores. Only a file or an expression can fail. */
bool generator_values(const Generator *generator, int64_t first, int64_t count, double *values,
                      Error **error);
