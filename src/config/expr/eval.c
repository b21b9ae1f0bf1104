#include "config/expr/eval.h"

#include "base/text.h"
#include "config/expr/cause.h"
#include "config/yaml/limits.h"
#include "tensor/tensor_file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    Value value;
} constants[] = {
    {"true", {.kind = VALUE_BOOLEAN, .boolean = true}},
    {"yes", {.kind = VALUE_BOOLEAN, .boolean = true}},
    {"on", {.kind = VALUE_BOOLEAN, .boolean = true}},
    {"false", {.kind = VALUE_BOOLEAN}},
    {"no", {.kind = VALUE_BOOLEAN}},
    {"off", {.kind = VALUE_BOOLEAN}},
    {"inf", {.kind = VALUE_REAL, .real = INFINITY}},
    {"nan", {.kind = VALUE_REAL, .real = NAN}},
    {"null", {.kind = VALUE_TENSOR, .tensor = {"null"}}},
    {"nullptr", {.kind = VALUE_TENSOR, .tensor = {"null"}}},
};

bool evaluate_constant(const char *name, Value *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        if (!g_ascii_strcasecmp(name, constants[i].name)) {
            *value = constants[i].value;
            return true;
        }
    }
    const Format *format = format_find(name);
    if (format)
        *value = WORD(format->name);
    return format;
}

static bool fail_unknown_name(const Scope *scope, const char *name)
{
    Error **error = scope->evaluation->error;
    if (!g_ascii_strcasecmp(name, "fp8") || !g_ascii_strcasecmp(name, "f8") ||
        !g_ascii_strcasecmp(name, "float8"))
        return format_parse(name, NO_LOCATION, error);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (; scope; scope = scope->parent) {
        g_autoptr(GList) names = scope->slots ? g_hash_table_get_keys(scope->slots) : NULL;
        names = g_list_sort(names, (GCompareFunc)strcmp);
        for (GList *link = names; link; link = link->next)
            g_ptr_array_add(known, link->data);
    }
    for (int i = 0; format_at(i); i++)
        g_ptr_array_add(known, (char *)format_at(i)->name);
    g_ptr_array_add(known, "true");
    g_ptr_array_add(known, "false");
    g_ptr_array_add(known, NULL);
    const char *nearest = text_nearest(name, (const char **)known->pdata);
    error_set(error, NO_LOCATION, "unknown name '%.200s'", name);
    if (nearest)
        return error_advise(error, "did you mean '%s'?", nearest);
    if (strchr(name, '.'))
        return error_advise(error, "a tensor has .type, .shape and .strides, and in a reference an "
                                   "output has .magnitude; the device has .arch, .wave and .units");
    return error_advise(error, "a name is a param, a let, a tensor or a format; write a literal "
                               "word in single quotes, or list it in the param's choices");
}

static bool evaluate_name(Scope *scope, const char *name, Value *value)
{
    Slot *slot = scope_find(scope, name);
    if (!slot)
        return evaluate_constant(name, value) || fail_unknown_name(scope, name);
    if (!slot_force(slot))
        return false;
    *value = slot->value;
    return true;
}

bool evaluate_charge(Scope *scope, const Node *node, int64_t work)
{
    Evaluation *evaluation = scope->evaluation;
    evaluation->work += work;
    return evaluation->work <= LIMIT_WORK ||
           node_fail(node, evaluation->error,
                     "evaluating this case is past the limit of %s operations",
                     text_count(LIMIT_WORK).text);
}

static bool charge_for(Scope *scope, const Value *value)
{
    return evaluate_charge(scope, NULL, value_weight(value));
}

static bool evaluate_parts(Scope *scope, const Expression *expression, Value *list)
{
    Evaluation *evaluation = scope->evaluation;
    Value *items = value_new_list(evaluation->arena, expression->count, list, evaluation->error);
    for (int i = 0; items && i < expression->count; i++)
        if (!evaluate_expression(scope, expression->parts[i], &items[i]))
            return false;
    return items && charge_for(scope, list);
}

static bool evaluate_call(Scope *scope, const Expression *expression, Value *value)
{
    Value arguments;
    if (!evaluate_parts(scope, expression, &arguments))
        return false;
    Call call = {.arena = scope->evaluation->arena,
                 .arguments = arguments.list.items,
                 .count = expression->count,
                 .error = scope->evaluation->error};
    if (!expression->function->call(&call))
        return error_prefix(call.error, "%s: ", expression->function->name);
    *value = call.result;
    return charge_for(scope, value);
}

static bool evaluate_truth(Scope *scope, const Expression *expression, bool *truth)
{
    Value value;
    return evaluate_expression(scope, expression, &value) &&
           value_to_boolean(&value, truth, scope->evaluation->error);
}

static bool evaluate_binary(Scope *scope, const Expression *expression, Value *value)
{
    Operator operation = expression->operation;
    if (operation == OPERATOR_AND || operation == OPERATOR_OR) {
        *value = BOOLEAN(false);
        return evaluate_truth(scope, expression->parts[0], &value->boolean) &&
               (value->boolean == (operation == OPERATOR_OR) ||
                evaluate_truth(scope, expression->parts[1], &value->boolean));
    }
    Value a, b;
    if (!evaluate_expression(scope, expression->parts[0], &a) ||
        !evaluate_expression(scope, expression->parts[1], &b) || !charge_for(scope, &a) ||
        !charge_for(scope, &b))
        return false;
    Error **error = scope->evaluation->error;
    if (operators_apply(scope->evaluation->arena, operation, &a, &b, value, error))
        return true;
    bool by_zero = (operation == OPERATOR_DIVIDE || operation == OPERATOR_REMAINDER) &&
                   value_equal(&b, &INTEGER(0));
    Failure failure = {.scope = scope,
                       .node = expression->node,
                       .expression = by_zero ? expression->parts[1] : expression,
                       .value = by_zero ? &b : NULL};
    return cause_blame(&failure, expression->offset, error);
}

static bool evaluate_subscript(Scope *scope, const Expression *expression, Value *value)
{
    Error **error = scope->evaluation->error;
    Value list;
    if (!evaluate_expression(scope, expression->parts[0], &list) ||
        !value_expect(&list, VALUE_LIST, error))
        return false;
    int64_t count = list.list.count;
    int64_t written = 0;
    int64_t bounds[2] = {0};
    for (int i = 0; i < expression->count - 1; i++) {
        if (!evaluate_expression(scope, expression->parts[i + 1], value) ||
            !value_to_integer(value, &written, error))
            return false;
        bounds[i] = written < 0 ? written + count : written;
    }
    if (expression->kind == EXPRESSION_SLICE) {
        int64_t first = CLAMP(bounds[0], 0, count);
        *value =
            LIST(count ? list.list.items + first : NULL, CLAMP(bounds[1], first, count) - first);
        return true;
    }
    if (bounds[0] < 0 || bounds[0] >= count)
        return error_set(error, NO_LOCATION, "index %" PRId64 " is outside a list of %" PRId64,
                         written, count);
    *value = list.list.items[bounds[0]];
    return true;
}

static bool evaluate_comprehension(Scope *scope, const Expression *expression, Value *value)
{
    Evaluation *evaluation = scope->evaluation;
    Value list;
    if (!evaluate_expression(scope, expression->parts[1], &list) ||
        !value_expect(&list, VALUE_LIST, evaluation->error))
        return false;
    Value *items = value_new_list(evaluation->arena, list.list.count, value, evaluation->error);
    Slot variable = {.name = expression->name};
    Scope inner = {.evaluation = evaluation, .parent = scope, .variable = &variable};
    value->list.count = 0;
    for (int64_t i = 0; i < list.list.count; i++) {
        variable.value = list.list.items[i];
        bool wanted;
        if (!evaluate_truth(&inner, expression->parts[2], &wanted) ||
            (wanted &&
             !evaluate_expression(&inner, expression->parts[0], &items[value->list.count++])))
            return false;
    }
    return charge_for(scope, value);
}

static bool evaluate_kind(Scope *scope, const Expression *expression, Value *value)
{
    bool truth;
    switch (expression->kind) {
    case EXPRESSION_LITERAL:
        *value = expression->value;
        return true;
    case EXPRESSION_NAME:
        return evaluate_name(scope, expression->name, value);
    case EXPRESSION_LIST:
        return evaluate_parts(scope, expression, value);
    case EXPRESSION_CALL:
        return evaluate_call(scope, expression, value);
    case EXPRESSION_BINARY:
        return evaluate_binary(scope, expression, value);
    case EXPRESSION_CONDITIONAL:
        return evaluate_truth(scope, expression->parts[0], &truth) &&
               evaluate_expression(scope, expression->parts[truth ? 1 : 2], value);
    case EXPRESSION_COMPREHENSION:
        return evaluate_comprehension(scope, expression, value);
    default:
        return evaluate_subscript(scope, expression, value);
    }
}

static bool descend(Scope *scope)
{
    return (++scope->evaluation->depth <= LIMIT_EVALUATION_DEPTH ||
            error_set(scope->evaluation->error, NO_LOCATION,
                      "names depend on one another deeper than the limit of %s",
                      text_count(LIMIT_EVALUATION_DEPTH).text)) &&
           evaluate_charge(scope, NULL, 1);
}

bool evaluate_expression(Scope *scope, const Expression *expression, Value *value)
{
    bool evaluated = descend(scope) && evaluate_kind(scope, expression, value);
    scope->evaluation->depth--;
    return evaluated ||
           cause_blame(
               &(Failure){.scope = scope, .node = expression->node, .expression = expression},
               expression->offset, scope->evaluation->error);
}

void evaluate_record(Scope *scope, const Node *node, const Value *value)
{
    Evaluation *evaluation = scope->evaluation;
    if (!g_hash_table_contains(evaluation->results, node))
        g_hash_table_insert(evaluation->results, (Node *)node,
                            arena_copy(evaluation->arena, value, sizeof *value));
}

static bool evaluate_scalar(Scope *scope, const Node *node, bool defining, Value *value)
{
    Evaluation *evaluation = scope->evaluation;
    if (defining && node->quoted && expression_is_name(node->text) &&
        !scope_find(scope, node->text) && !evaluate_constant(node->text, value)) {
        *value = WORD(node->text);
        return true;
    }
    const Expression *parsed = g_hash_table_lookup(evaluation->parsed, node);
    if (!parsed) {
        parsed = expression_parse(evaluation->arena, node, 0, NULL, evaluation->error);
        if (!parsed || !evaluate_charge(scope, node, (int64_t)strlen(node->text)))
            return false;
        g_hash_table_insert(evaluation->parsed, (Node *)node, (Expression *)parsed);
    }
    return evaluate_expression(scope, parsed, value);
}

typedef enum {
    AS_VALUE,
    AS_DEFINITION,
    AS_ARGUMENT,
} Reading;

static bool evaluate_tree(Scope *scope, const Node *node, Reading reading, Value *value)
{
    Evaluation *evaluation = scope->evaluation;
    bool evaluated = descend(scope);
    if (node->kind == NODE_MAP && reading != AS_ARGUMENT) {
        evaluated = error_set(evaluation->error, NO_LOCATION, "expected a value, not a mapping");
    } else if (reading == AS_ARGUMENT && node_is_null(node)) {
        evaluated = evaluated && evaluate_constant("null", value);
    } else if (node->kind == NODE_SCALAR) {
        evaluated = evaluated && evaluate_scalar(scope, node, reading == AS_DEFINITION, value);
    } else if (evaluated) {
        Value *items = value_new_list(evaluation->arena, node->count, value, evaluation->error);
        evaluated = items;
        for (int i = 0; evaluated && i < node->count; i++)
            evaluated = evaluate_tree(scope, node->items[i], reading, &items[i]);
        if (node->kind == NODE_MAP)
            value->list.names = arena_take(evaluation->arena, node_keys(node));
        evaluated = evaluated && charge_for(scope, value);
    }
    evaluation->depth--;
    if (!evaluated) {
        node_blame(node, 0, evaluation->error);
        return false;
    }
    value->location = node->location;
    evaluate_record(scope, node, value);
    return true;
}

bool evaluate_node(Scope *scope, const Node *node, Value *value)
{
    return evaluate_tree(scope, node, AS_VALUE, value);
}

bool evaluate_definition(Scope *scope, const Node *node, Value *value)
{
    return evaluate_tree(scope, node, AS_DEFINITION, value);
}

static bool compute_let(Slot *slot)
{
    return evaluate_definition(slot->scope, slot->node, &slot->value);
}

void scope_define_lets(Scope *scope, const Node *lets)
{
    for (int i = 0; i < node_count(lets); i++)
        if (!node_is_null(lets->items[i]))
            scope_define(scope, (Slot){.name = lets->keys[i]->text,
                                       .compute = compute_let,
                                       .node = lets->items[i]});
}

bool evaluate_argument(Scope *scope, const Node *node, Value *value)
{
    return evaluate_tree(scope, node, AS_ARGUMENT, value);
}

/* Locates a type error. If the node is only a name, the error points to that name's definition. */
static bool blame_value(Scope *scope, const Node *node, const Value *value)
{
    Failure failure = {.scope = scope, .node = node, .value = value};
    const Slot *slot = node->text ? scope_find(scope, node->text) : NULL;
    if (slot && slot->node) {
        error_prefix(scope->evaluation->error, "%s: ", slot->name);
        failure = (Failure){.scope = slot->scope, .node = slot->node, .value = value};
    }
    return cause_blame(&failure, 0, scope->evaluation->error);
}

static bool to_integer(const Value *value, int64_t least, int64_t *integer, Error **error)
{
    return value_to_integer(value, integer, error) &&
           (*integer >= least ||
            value_type_error(value, text_short("%" PRId64 " or more", least).text, error));
}

bool evaluate_integer(Scope *scope, const Node *node, int64_t least, int64_t *integer)
{
    Value value;
    return !node || (evaluate_node(scope, node, &value) &&
                     (to_integer(&value, least, integer, scope->evaluation->error) ||
                      blame_value(scope, node, &value)));
}

bool evaluate_real(Scope *scope, const Node *node, double least, double *real)
{
    Error **error = scope->evaluation->error;
    Value value;
    if (!node || !evaluate_node(scope, node, &value))
        return !node;
    return (value_to_real(&value, real, error) &&
            (*real >= least ||
             value_type_error(&value, text_short("%g or more", least).text, error))) ||
           blame_value(scope, node, &value);
}

bool evaluate_boolean(Scope *scope, const Node *node, bool *boolean)
{
    Value value;
    return !node || (evaluate_node(scope, node, &value) &&
                     (value_to_boolean(&value, boolean, scope->evaluation->error) ||
                      blame_value(scope, node, &value)));
}

bool evaluate_format(Scope *scope, const Node *node, const Format **format)
{
    Error **error = scope->evaluation->error;
    Value value;
    if (!node || !evaluate_definition(scope, node, &value))
        return !node;
    return value_to_format(&value, format, error) || blame_value(scope, node, &value);
}

bool evaluate_integers(Scope *scope, const Node *node, int64_t least, int most, int64_t *integers,
                       int *count)
{
    Error **error = scope->evaluation->error;
    Value value = {0};
    if (!evaluate_node(scope, node, &value))
        return false;
    Value list = value.kind == VALUE_LIST ? value : LIST(&value, 1);
    if (list.list.count > most) {
        error_set(error, NO_LOCATION, "%" PRId64 " axes are past the limit of %d", list.list.count,
                  most);
        return blame_value(scope, node, &value);
    }
    *count = (int)list.list.count;
    for (int i = 0; i < *count; i++)
        if (!to_integer(&list.list.items[i], least, &integers[i], error))
            return blame_value(scope, node_is_list(node) ? node->items[i] : node,
                               &list.list.items[i]);
    return true;
}

static void spell(GString *text, const Value *value, Spelling spelling)
{
    if (spelling != SPELL_PLAIN && value->kind == VALUE_LIST) {
        for (int64_t i = 0; i < value->list.count; i++) {
            g_string_append(text, i ? ", " : "");
            spell(text, &value->list.items[i], spelling);
        }
    } else if (spelling == SPELL_DEFINE && value->kind == VALUE_BOOLEAN) {
        g_string_append_c(text, value->boolean ? '1' : '0');
    } else {
        g_autofree char *plain = value_text(value);
        g_string_append(text, plain);
    }
}

const char *evaluate_spell(Scope *scope, const Value *value, Spelling spelling)
{
    GString *text = g_string_new(NULL);
    spell(text, value, spelling);
    scope->evaluation->work += value_weight(value);
    return arena_take(scope->evaluation->arena, g_string_free(text, FALSE));
}

const char *evaluate_template(Scope *scope, const Node *node, Spelling spelling)
{
    Evaluation *evaluation = scope->evaluation;
    if (!evaluate_charge(scope, node, 1 + (int64_t)strlen(node->text)))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    const char *rest = node->text;
    for (const char *open; (open = strstr(rest, "${"));) {
        int end;
        const Expression *parsed = expression_parse(
            evaluation->arena, node, (int)(open + 2 - node->text), &end, evaluation->error);
        Value value;
        if (!parsed || !evaluate_expression(scope, parsed, &value))
            return NULL;
        g_string_append_len(text, rest, open - rest);
        g_string_append(text, evaluate_spell(scope, &value, spelling));
        rest = node->text + end;
    }
    const char *whole = arena_printf(evaluation->arena, "%s%s", text->str, rest);
    evaluate_record(scope, node, &WORD(whole));
    return whole;
}

const char *evaluate_path(Scope *scope, const Node *node, GFileTest test)
{
    Evaluation *evaluation = scope->evaluation;
    const char *text = evaluate_template(scope, node, SPELL_PLAIN);
    if (!text)
        return NULL;
    g_autofree char *written = tensor_file_path(text);
    g_autofree char *path = node_path(node, written);
    if (g_file_test(path, test))
        return arena_printf(evaluation->arena, "%s%s", path, text + strlen(written));
    error_set(evaluation->error, NO_LOCATION, "there is no %s %s",
              test == G_FILE_TEST_IS_DIR ? "folder" : "file", path);
    error_advise(evaluation->error, "a path is relative to the config file that contains it");
    node_blame(node, 0, evaluation->error);
    return NULL;
}
