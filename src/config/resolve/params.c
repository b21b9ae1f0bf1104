/* Params: their values and choices, which of them are sizes, and which are compiled in. */
#include "config/resolve/params.h"

#include "config/expr/cause.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

const Node *params_value_node(const Node *param)
{
    if (node_is_map(param))
        return node_get(param, "value");
    return node_is_null(param) ? NULL : param;
}

static Value choice_value(const char *text)
{
    gint64 integer;
    if (g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
        return INTEGER(integer);
    char *end;
    double real = g_ascii_strtod(text, &end);
    if (end > text && !*end && !g_ascii_isalpha(*text))
        return REAL(real);
    if (!g_ascii_strcasecmp(text, "true") || !g_ascii_strcasecmp(text, "false"))
        return BOOLEAN(g_ascii_tolower(*text) == 't');
    const Format *format = format_find(text);
    return WORD(format ? format->name : text);
}

static const char **choice_texts(Arena *arena, const Node *declaration)
{
    const Node *choices = node_get(declaration, "choices");
    if (!choices)
        return NULL;
    const char **texts = ARENA_NEW(arena, const char *, node_count(choices) + 2);
    for (int i = 0; node_item(choices, i); i++)
        texts[i] = node_item(choices, i)->text;
    return texts;
}

/* The choice that `text` spells, or NULL. One in the same letter case comes first. */
static const char *find_spelling(const Node *declaration, const char **choices, const char *text)
{
    const Node *alias = node_get(node_get(declaration, "aliases"), text);
    text = alias ? alias->text : text;
    const char *found = NULL;
    for (; *choices; choices++)
        if (!strcmp(*choices, text) || (!found && !g_ascii_strcasecmp(*choices, text)))
            found = *choices;
    return found;
}

static bool fail_choice(Scope *scope, const char *name, const Node *node, const char *text,
                        const char **choices)
{
    Error **error = scope->evaluation->error;
    error_set(error, NO_LOCATION, "%s cannot be '%.200s'", name, text);
    error_suggest(error, text, choices);
    return node_blame(node, 0, error);
}

bool params_choose(Scope *scope, const char *name, const Node *declaration, const Node *node,
                   Value *value)
{
    const char **choices = choice_texts(scope->evaluation->arena, declaration);
    if (!choices)
        return evaluate_definition(scope, node, value);
    const char *spelled = node->text ? find_spelling(declaration, choices, node->text) : NULL;
    if (spelled) {
        *value = choice_value(spelled);
        evaluate_record(scope, node, value);
        return true;
    }
    bool of_formats = choices[0] && format_find(choices[0]);
    if (node->text && expression_is_name(node->text) && !of_formats &&
        !scope_find(scope, node->text) && !evaluate_constant(node->text, value))
        return fail_choice(scope, name, node, node->text, choices);
    if (!evaluate_definition(scope, node, value))
        return false;
    for (int i = 0; choices[i]; i++) {
        Value choice = choice_value(choices[i]);
        if (value_equal(value, &choice)) {
            *value = choice;
            return true;
        }
    }
    return fail_choice(scope, name, node, evaluate_spell(scope, value, SPELL_PLAIN), choices);
}

/* The param may be a shipped formula of others that the user gave. */
static bool blame_param(const Slot *slot, const Value *value)
{
    return cause_blame(&(Failure){.scope = slot->scope, .node = slot->node, .value = value}, 0,
                       slot->scope->evaluation->error);
}

static bool check_least(Slot *slot, const Value *value, int64_t least)
{
    Error **error = slot->scope->evaluation->error;
    if (value->kind == VALUE_LIST) {
        for (int64_t i = 0; i < value->list.count; i++)
            if (!check_least(slot, &value->list.items[i], least))
                return false;
        return true;
    }
    double real;
    if (value_to_real(value, &real, error) &&
        (real >= (double)least ||
         value_type_error(value, text_short("%" PRId64 " or more", least).text, error)))
        return true;
    error_prefix(error, "%s: ", slot->name);
    return blame_param(slot, value);
}

static bool compute_param(Slot *slot)
{
    const Node *declaration = slot->data;
    Error **error = slot->scope->evaluation->error;
    if (!slot->node) {
        error_set(error, NO_LOCATION, "the param '%s' has no value", slot->name);
        error_advise(error, "give it one here, or with --set %s=VALUE", slot->name);
        return node_blame(declaration, 0, error);
    }
    if (!params_choose(slot->scope, slot->name, declaration, slot->node, &slot->value))
        return false;
    if (slot->value.kind == VALUE_TENSOR)
        return node_fail(slot->node, error, "a param cannot be a tensor; name one under 'let'");
    const Node *min = node_get(declaration, "min");
    int64_t least;
    return !min || (evaluate_integer(slot->scope, min, INT64_MIN, &least) &&
                    check_least(slot, &slot->value, least));
}

void params_define(Resolver *resolver)
{
    const Node *params = node_get(resolver->root, "params");
    for (int i = 0; i < node_count(params); i++)
        scope_define(resolver->scope, (Slot){.name = params->keys[i]->text,
                                             .compute = compute_param,
                                             .node = params_value_node(params->items[i]),
                                             .data = params->items[i]});
}

/* Collects the names that a tensor's extent is computed from. Names that only index a list or
 * choose a branch are not sizes, and are skipped. */
static void add_extents(const Expression *expression, GHashTable *names)
{
    if (expression->kind == EXPRESSION_NAME)
        g_hash_table_add(names, (char *)expression->name);
    bool rounds =
        expression->kind == EXPRESSION_CALL &&
        g_strv_contains((const char *[]){"ceil", "floor", NULL}, expression->function->name);
    if (rounds || expression->kind == EXPRESSION_LIST || expression->kind == EXPRESSION_BINARY)
        for (int i = 0; i < expression->count; i++)
            add_extents(expression->parts[i], names);
}

static GHashTable *find_extents(const Resolver *resolver)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int output = 0; output < 2; output++) {
        const Node *tensors = node_get(resolver->root, output ? "outputs" : "inputs");
        for (int i = 0; i < node_count(tensors); i++) {
            const Node *shape = node_get(tensors->items[i], "shape"), *extent;
            for (int axis = 0; (extent = node_item(shape, axis)); axis++) {
                const Expression *parsed =
                    extent->text ? expression_parse(resolver->arena, extent, 0, NULL, NULL) : NULL;
                if (parsed)
                    add_extents(parsed, names);
            }
        }
    }
    return names;
}

/* Whole numbers that were written as 1e3 or 64 / 2 become integers. */
static bool make_integers(Arena *arena, Value *value)
{
    int64_t integer;
    if (value->kind == VALUE_INTEGER || value->kind == VALUE_REAL) {
        bool whole = value_to_integer(value, &integer, NULL);
        *value = whole ? INTEGER(integer) : *value;
        return whole;
    }
    if (value->kind != VALUE_LIST)
        return false;
    Value *items = arena_copy(arena, value->list.items, value->list.count * sizeof(Value));
    for (int64_t i = 0; i < value->list.count; i++)
        if (items[i].kind == VALUE_LIST || !make_integers(arena, &items[i]))
            return false;
    value->list.items = items;
    return true;
}

static bool is_static(const Resolver *resolver, const char *name)
{
    const Node *dynamicity = node_get(resolver->root, "dynamicity");
    if (node_is_word(dynamicity, "mixed"))
        return XXH3_64bits_withSeed(name, strlen(name), resolver->problem.seed) >> 63;
    return node_is_word(node_is_map(dynamicity) ? node_get(dynamicity, name) : dynamicity,
                        "static");
}

static bool check_dynamicity(Resolver *resolver)
{
    const Node *dynamicity = node_get(resolver->root, "dynamicity");
    g_autoptr(GPtrArray) sizes = g_ptr_array_new();
    for (int i = 0; i < resolver->problem.param_count; i++)
        if (resolver->problem.params[i].is_size)
            g_ptr_array_add(sizes, (char *)resolver->problem.params[i].name);
    g_ptr_array_add(sizes, NULL);
    for (int i = 0; i < node_count(dynamicity); i++)
        if (!g_strv_contains((const char **)sizes->pdata, dynamicity->keys[i]->text))
            return node_fail_unknown(dynamicity->keys[i], "size", dynamicity->keys[i]->text,
                                     (const char **)sizes->pdata, &resolver->error);
    return true;
}

bool params_resolve(Resolver *resolver)
{
    const Node *nodes = node_get(resolver->root, "params");
    Param *params = ARENA_NEW(resolver->arena, Param, node_count(nodes));
    resolver->problem.params = params;
    resolver->problem.param_count = node_count(nodes);
    g_autoptr(GHashTable) extents = find_extents(resolver);
    for (int i = 0; i < node_count(nodes); i++) {
        const Node *declaration = nodes->items[i], *help = node_get(declaration, "help");
        Slot *slot = scope_find(resolver->scope, nodes->keys[i]->text);
        Param *param = &params[i];
        *param = (Param){.name = slot->name,
                         .help = help ? help->text : NULL,
                         .choices = choice_texts(resolver->arena, declaration),
                         .min = 1};
        param->is_size = !param->choices && g_hash_table_contains(extents, param->name);
        if (!slot_force(slot) ||
            !evaluate_boolean(resolver->scope, node_get(declaration, "size"), &param->is_size) ||
            !evaluate_integer(resolver->scope, node_get(declaration, "min"), INT64_MIN,
                              &param->min))
            return false;
        param->is_fixed = !param->is_size && node_get(declaration, "size");
        /* A param that is only inferred to be a size may be a fraction, such as a scale factor. */
        int64_t whole;
        if (param->is_size && node_get(declaration, "size") && slot->value.kind != VALUE_LIST &&
            !value_to_integer(&slot->value, &whole, &resolver->error))
            return error_prefix(&resolver->error, "%s: ", param->name) ||
                   blame_param(slot, &slot->value);
        param->is_size = param->is_size && make_integers(resolver->arena, &slot->value);
        param->value = slot->value;
        param->is_static = param->is_size && is_static(resolver, param->name);
    }
    return check_dynamicity(resolver);
}

void params_list_statics(const Resolver *resolver, GPtrArray *defines)
{
    for (int i = 0; i < resolver->problem.param_count; i++) {
        const Param *param = &resolver->problem.params[i];
        const Value *value = &param->value;
        if (param->is_static && value->kind == VALUE_INTEGER)
            g_ptr_array_add(defines, arena_printf(resolver->arena, "HIPLENS_STATIC_%s=%" PRId64,
                                                  param->name, value->integer));
        for (int j = 0; param->is_static && value->kind == VALUE_LIST && j < value->list.count; j++)
            g_ptr_array_add(defines, arena_printf(resolver->arena, "HIPLENS_STATIC_%s_%d=%" PRId64,
                                                  param->name, j, value->list.items[j].integer));
    }
}
