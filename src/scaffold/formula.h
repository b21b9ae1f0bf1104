/* A formula is a C++ expression as hiplens-scan reports it, in JSON. It is one of
 *
 *     a number, or null for a null pointer
 *     {"name": "n", "id": "...", "value": FORMULA}     a variable, with its value if that is known
 *     {"operator": "+", "operands": [FORMULA, ...]}    or a function, by its name
 *     {"fields": {"x": FORMULA, ...}}                  a struct, with the members that are known
 *
 * Equal formulas have equal values, which is how a grid is tied to a kernel's arguments. The
 * operator // divides integers, and ? has three operands. A call whose result the compiler knows
 * also has that as its "constant". */
#pragma once

#include "config/resolve/problem.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* A member of a struct; NULL if the formula is none, or the member is not known. */
const json_t *formula_field(const json_t *formula, const char *name);

/* The formula that its variables stand for. */
const json_t *formula_value(const json_t *formula);

/* How many variables, numbers and operators it has. */
int formula_size(const json_t *formula);

/* Whether it uses the variable with this id. */
bool formula_uses(const json_t *formula, const char *id);

/* A mapping from C++ formulas to the config expressions that they stand for. It copies what it is
 * given. */
typedef struct Meanings Meanings;

Meanings *meanings_new(void);
void meanings_free(Meanings *meanings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meanings, meanings_free)

/* Also covers the variables that the formula is a copy of. One that is given two meanings has
 * none. A plain number takes no meaning, since the same number elsewhere may be anything. */
void meanings_add(Meanings *meanings, const json_t *formula, const char *expression);
void meanings_add_id(Meanings *meanings, const char *id, const char *expression);
bool meanings_has(const Meanings *meanings, const char *id);

/* If the pointer is taken from a PyTorch tensor, as in x.data_ptr(), then x.size(0), x.numel() and
 * the like come to mean those of this tensor. `format` replaces its own, unless it is NULL. */
void meanings_add_tensor(Meanings *meanings, const json_t *pointer, const TensorSpec *tensor,
                         const Format *format);

/* A config's expression, or NULL unless all of the formula is understood. Sets *varies, which may
 * be NULL, if it used a meaning. */
char *formula_translate(const json_t *formula, const Meanings *meanings, bool *varies);

/* Its value, if that needs no meaning but whole numbers. `meanings` may be NULL. */
bool formula_evaluate(const json_t *formula, const Meanings *meanings, double *value);
