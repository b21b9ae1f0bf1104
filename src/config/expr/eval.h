/* Evaluates YAML nodes as expressions, in a scope of names. Every error from here has a location.
 */
#pragma once

#include "config/expr/scope.h"

/* Adds each key of a `let` mapping, which may be NULL. */
void scope_define_lets(Scope *scope, const Node *lets);

/* Adds to the work done for this case, and fails once that exceeds LIMIT_WORK. */
bool evaluate_charge(Scope *scope, const Node *node, int64_t work);

/* Looks up a built-in name, such as true or f16. False if `name` is not one. */
bool evaluate_constant(const char *name, Value *value);

bool evaluate_expression(Scope *scope, const Expression *expression, Value *value);
bool evaluate_node(Scope *scope, const Node *node, Value *value);

/* As evaluate_node, for a definition: a quoted name that is not defined becomes a literal word. */
bool evaluate_definition(Scope *scope, const Node *node, Value *value);

/* As evaluate_node, for a kernel's argument, which may also be YAML's null or a mapping. */
bool evaluate_argument(Scope *scope, const Node *node, Value *value);

/* These leave the result as it is when `node` is NULL. */
bool evaluate_integer(Scope *scope, const Node *node, int64_t least, int64_t *integer);
bool evaluate_real(Scope *scope, const Node *node, double least, double *real);
bool evaluate_boolean(Scope *scope, const Node *node, bool *boolean);
bool evaluate_format(Scope *scope, const Node *node, const Format **format);

/* A list of at most `most` integers; a lone integer counts as a list of one. */
bool evaluate_integers(Scope *scope, const Node *node, int64_t least, int most, int64_t *integers,
                       int *count);

typedef enum {
    SPELL_PLAIN,  /* as value_text */
    SPELL_CODE,   /* a list loses its brackets */
    SPELL_DEFINE, /* and booleans are 1 and 0 */
} Spelling;

const char *evaluate_spell(Scope *scope, const Value *value, Spelling spelling);

/* A scalar's text, with each ${...} replaced by its value. */
const char *evaluate_template(Scope *scope, const Node *node, Spelling spelling);

/* As evaluate_template, made into an absolute path. Fails unless the file passes `test`.
 * The :KEY after a tensor file stays as it is. */
const char *evaluate_path(Scope *scope, const Node *node, GFileTest test);

/* Records the node's value in the evaluation's `results`, unless one is recorded already. */
void evaluate_record(Scope *scope, const Node *node, const Value *value);
