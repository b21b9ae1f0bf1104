#include "repair/operands.h"

#include "repair/syntax_query.h"

#include "../kernels/include/worker/schema.h"
#include <string.h>

enum {
    MAX_LOADS = 10,       /* in a function */
    MAX_LOAD_WEIGHT = 24, /* of one */
    MAX_UNUSED_CONSTANTS = 8,
};

static Operand *add(GArray *operands, Operand operand)
{
    for (guint i = 0; i < operands->len; i++) {
        Operand *known = &g_array_index(operands, Operand, i);
        if (known->text == operand.text && known->type == operand.type)
            return known;
    }
    if (operands->len == HIPLENS_SCHEMA_OPERANDS || !operand.type)
        return NULL;
    g_array_append_val(operands, operand);
    return &g_array_index(operands, Operand, operands->len - 1);
}

static bool is_uniform(const SyntaxNode *variable);

/* It is computed from parameters, constants and the launch's sizes alone. */
static bool is_derived_size(const SyntaxNode *variable)
{
    const SyntaxNode *value = syntax_child(variable, 0);
    if (!value || variable->type != NUMBER_INTEGER || !value->is_pure ||
        syntax_is_assigned(variable))
        return false;
    SYNTAX_EACH (node, value) {
        const SyntaxNode *source = node->kind == SYNTAX_NAME ? syntax_variable(node) : NULL;
        if (node->kind == SYNTAX_SUBSCRIPT || node->kind == SYNTAX_OTHER || source == variable ||
            (node->kind == SYNTAX_CALL && !node->children->len) ||
            (node->kind == SYNTAX_NAME &&
             (source ? !is_uniform(source) : !!strstr(node->text, "Idx"))))
            return false;
    }
    return true;
}

static bool is_uniform(const SyntaxNode *variable)
{
    return !variable->parent || variable->is_constant || is_derived_size(variable);
}

static void add_variable(GArray *operands, const SyntaxNode *variable)
{
    Operand operand = {.text = variable->name,
                       .type = variable->type,
                       .variable = variable->name,
                       .is_uniform = is_uniform(variable),
                       .is_local = variable->parent && !variable->is_constant};
    if (!*variable->name || variable->is_shared)
        return;
    add(operands, operand);
    operand.spelling = variable->spelling;
    for (guint i = 0; i < variable->fields->len; i++) {
        SyntaxField field = g_array_index(variable->fields, SyntaxField, i);
        operand.text = term_word("%s.%s", variable->name, field.name).text;
        operand.type = field.type;
        add(operands, operand);
    }
}

static void add_builtins(GArray *operands, int axes)
{
    static const char *const names[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    Operand operand = {.type = NUMBER_INTEGER, .is_builtin = true};
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; (axes | 1) >> axis & 1 && i < G_N_ELEMENTS(names); i++) {
            operand.text = term_word("%s.%c", names[i], 'x' + axis).text;
            operand.is_uniform = g_str_has_suffix(names[i], "Dim");
            add(operands, operand);
        }
    }
    operand.text = g_intern_static_string("warpSize");
    add(operands, operand);
}

/* As in sum += f(sum), which is of no use unless something else reads the sum. */
static bool feeds_itself(const SyntaxNode *name)
{
    for (const SyntaxNode *node = name; syntax_is_expression(node); node = node->parent)
        if (node->kind == SYNTAX_ASSIGNMENT && syntax_child(node, 0)->text == name->text)
            return true;
    return false;
}

static void add_use(GArray *operands, const SyntaxNode *name)
{
    const SyntaxNode *variable = syntax_variable(name);
    Operand operand = {
        .text = name->text, .type = name->type, .is_uniform = !variable || !variable->parent};
    if (variable) {
        operand.variable = variable->name;
        operand.spelling = variable->name == name->text ? NULL : variable->spelling;
    }
    /* A name from outside must mean the same at the function's start. */
    if (!variable && !syntax_can_move(name, name->function->body, name->function->body->start))
        return;
    Operand *known = add(operands, operand);
    if (known && !feeds_itself(name))
        known->uses++;
}

/* x[i], or a conversion of it such as __half2float(x[i]). */
static bool is_load(const SyntaxNode *node)
{
    const SyntaxNode *inner =
        node->children->len == 1 && !syntax_child(node, 0)->type ? syntax_child(node, 0) : node;
    return inner->kind == SYNTAX_SUBSCRIPT && node->is_value && node->is_pure && node->text &&
           node->weight <= MAX_LOAD_WEIGHT;
}

GArray *operands_list(const Syntax *syntax, const SyntaxFunction *function, int axes)
{
    GArray *operands = g_array_new(FALSE, FALSE, sizeof(Operand));
    if (!function->is_constexpr)
        add_builtins(operands, axes);
    for (guint i = 0; i < function->nodes->len; i++) {
        const SyntaxNode *node = function->nodes->pdata[i];
        if (node->kind == SYNTAX_VARIABLE)
            add_variable(operands, node);
        else if (node->kind == SYNTAX_NAME && node->is_value)
            add_use(operands, node);
    }
    guint most = operands->len + MAX_UNUSED_CONSTANTS;
    for (guint i = 0; i < syntax->constants->len && operands->len < most; i++) {
        const SyntaxConstant *constant = &g_array_index(syntax->constants, SyntaxConstant, i);
        if (constant->file == function->file->path && constant->start < function->body->start)
            add(operands, (Operand){.text = constant->field.name,
                                    .type = constant->field.type,
                                    .is_uniform = true});
    }
    most = operands->len + MAX_LOADS;
    SYNTAX_EACH (node, function->body)
        if (is_load(node) && operands->len < most && !function->is_constexpr)
            add(operands,
                (Operand){.text = node->text, .type = node->type, .load = node, .uses = 1});
    return operands;
}

static bool is_in_scope(const Operand *operand, const SyntaxNode *node)
{
    if (operand->load)
        return syntax_can_move(operand->load, node, node->start);
    const SyntaxNode *variable =
        syntax_look_up(node, node->start, operand->variable ? operand->variable : operand->text);
    if (!operand->variable)
        return !variable;
    return variable && variable->end <= node->start &&
           (operand->spelling ? variable->spelling == operand->spelling
                              : variable->type == operand->type);
}

GByteArray *operands_in_scope(const GArray *operands, const SyntaxNode *node)
{
    GByteArray *indices = g_byte_array_new();
    for (guint i = 0; i < operands->len; i++)
        if (is_in_scope(operand_at(operands, i), node))
            g_byte_array_append(indices, &(guint8){i}, 1);
    return indices;
}
