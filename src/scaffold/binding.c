#include "scaffold/binding.h"

#include "base/text.h"
#include "config/expr/parse.h"
#include "scaffold/operation_match.h"

#include <string.h>

enum {
    MAX_ELEMENTS = 1 << 22 /* in a tensor whose extents are the launch's own */
};

static const char *intern(char *taken)
{
    g_autofree char *text = taken;
    return g_intern_string(text);
}

static bool is_null(const json_t *given)
{
    return json_is_null(formula_value(given));
}

static bool is_free(const Bindings *binding, const char *name)
{
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++)
        if (g_str_equal(leaf->name, name))
            return false;
    return !leaf_name_matches(
               name, "^(and|or|not|in|for|if|true|false|yes|no|on|off|null|nullptr|inf|nan|"
                     "device|seed|dynamicity|descriptor)$") &&
           !format_find(name);
}

static void add_leaves(Bindings *binding, const Variable *variable, const char *fallback)
{
    const char *own = expression_is_name(variable->name) ? variable->name : fallback;
    for (guint i = 0; variable->members && i < variable->members->len; i++)
        add_leaves(binding, variable->members->pdata[i], text_short("%.100s_%u", own, i + 1).text);
    if (variable->members)
        return;
    g_autoptr(GString) name = g_string_new(own);
    while (!is_free(binding, name->str))
        g_string_append_c(name, '_');
    Leaf leaf = {.variable = variable, .name = g_intern_string(name->str)};
    g_array_append_val(binding->leaves, leaf);
}

static void bind_own_tensors(Bindings *binding)
{
    Leaf *last = NULL;
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        if (!leaf->variable->pointer || leaf->kind)
            continue;
        leaf_bind(binding, leaf, leaf_is_written(binding, leaf) ? LEAF_OUTPUT : LEAF_INPUT,
                  leaf->name);
        if (leaf->kind == LEAF_OUTPUT && !binding->output)
            binding->output = leaf->name;
        if (!leaf->variable->constant)
            last = leaf;
    }
    if (!binding->output && last) {
        last->kind = LEAF_OUTPUT;
        binding->output = last->name;
    }
}

static int compare_formulas(const void *left, const void *right)
{
    return formula_size((*(Leaf *const *)left)->variable->given) -
           formula_size((*(Leaf *const *)right)->variable->given);
}

/* A number that the file's launch computes from other arguments becomes that expression; the rest
 * become params. The smallest formulas are bound first, since the larger ones are made of them. */
static void bind_numbers(Bindings *binding, const Problem *operation)
{
    g_autoptr(GPtrArray) numbers = g_ptr_array_new();
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++)
        if (!leaf->kind)
            g_ptr_array_add(numbers, leaf);
    g_ptr_array_sort(numbers, compare_formulas);
    for (guint i = 0; i < numbers->len; i++) {
        Leaf *leaf = numbers->pdata[i];
        if (leaf_bind_as_launched(binding, leaf))
            continue;
        const char *given =
            intern(formula_translate(leaf->variable->given, binding->in_launch, NULL));
        while (operation &&
               (problem_param(operation, leaf->name) || problem_tensor(operation, leaf->name)))
            leaf->name = intern(g_strconcat(leaf->name, "_", NULL));
        leaf_bind(binding, leaf, LEAF_PARAM, leaf->name);
        leaf->value = given;
        leaf->is_from_launch = given != NULL;
        if (given && leaf->variable->boolean)
            leaf->value = g_str_equal(given, "0") ? "false" : "true";
    }
}

/* A kernel with a stride and one size, whose blocks test no bound, has a block for each row. */
static bool has_unsized_rows(const Bindings *binding, const Kernel *kernel)
{
    bool has_stride = false;
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++)
        has_stride |= leaf->kind == LEAF_PARAM && leaf_is_integer(leaf) &&
                      leaf_name_matches(leaf->name, STRIDE_NAMES);
    return has_stride && json_object_get(kernel->usage.indices, "blockIdx.x") &&
           !json_array_size(kernel->usage.bounds) && is_free(binding, "rows");
}

/* Returns the last one's name, or NULL. */
static const char *choose_sizes(Bindings *binding, const Kernel *kernel)
{
    static const char *const extents[] = {"37", "259", "19", "5"};
    size_t rank = 0;
    double elements = 1; /* by the launch's own numbers */
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        if (leaf->kind != LEAF_PARAM || !leaf_may_be_size(leaf) || rank == G_N_ELEMENTS(extents) ||
            (leaf->value && g_ascii_strtod(leaf->value, NULL) < 1))
            continue;
        leaf->kind = LEAF_SIZE;
        elements *= g_ascii_strtod(leaf->value ? leaf->value : extents[rank], NULL);
        rank++;
    }
    const char *last = NULL;
    binding->adds_rows = rank == 1 && has_unsized_rows(binding, kernel);
    if (binding->adds_rows)
        g_string_append_printf(binding->settings, "  rows: %s  # guess\n", extents[0]);
    rank = binding->adds_rows;
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        if (leaf->kind != LEAF_SIZE)
            continue;
        leaf->is_from_launch &= elements <= MAX_ELEMENTS;
        if (!leaf->is_from_launch)
            leaf->value = extents[rank];
        rank++;
        last = leaf->name;
    }
    binding->is_shapeless = rank == 0;
    return rank > 1 ? last : NULL;
}

static const char *usual_value(const Leaf *leaf, const char *row_length)
{
    if (leaf->variable->boolean)
        return "false";
    if (leaf_name_matches(leaf->name, "^eps"))
        return "1e-5";
    if (leaf_name_matches(leaf->name, BLOCK_SIZE_NAMES))
        return "256";
    if (leaf_name_matches(leaf->name, "offset"))
        return "0";
    return row_length && leaf_is_integer(leaf) && leaf_name_matches(leaf->name, STRIDE_NAMES)
               ? row_length
               : "1";
}

Bindings *binding_new(const Kernel *kernel, const Problem *operation, Error **error)
{
    g_autoptr(Bindings) binding = g_new(Bindings, 1);
    *binding = (Bindings){.leaves = g_array_sized_new(FALSE, FALSE, sizeof(Leaf), 1),
                          .operation = operation ? problem_ref((Problem *)operation) : NULL,
                          .settings = g_string_new(NULL),
                          .constants = g_ptr_array_new(),
                          .in_launch = meanings_new(),
                          .in_body = meanings_new()};
    for (guint i = 0; i < kernel->parameters->len; i++)
        add_leaves(binding, kernel->parameters->pdata[i], text_short("argument%u", i + 1).text);
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        leaf->is_from_launch = leaf->variable->pointer && is_null(leaf->variable->given);
        if (leaf->is_from_launch)
            leaf_bind(binding, leaf, LEAF_EXPRESSION, "null");
    }
    if (!operation)
        bind_own_tensors(binding);
    else if (!operation_match(binding, kernel, error))
        return NULL;
    bind_numbers(binding, operation);
    const char *row_length = operation ? NULL : choose_sizes(binding, kernel);
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++)
        if (leaf->kind == LEAF_PARAM && !leaf->value)
            leaf->value = usual_value(leaf, row_length);
    return g_steal_pointer(&binding);
}

void binding_free(Bindings *binding)
{
    g_array_unref(binding->leaves);
    g_clear_pointer(&binding->operation, problem_unref);
    g_string_free(binding->settings, TRUE);
    g_ptr_array_unref(binding->constants);
    meanings_free(binding->in_launch);
    meanings_free(binding->in_body);
    g_free(binding);
}

const Leaf *binding_find(const Bindings *binding, const Variable *variable)
{
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++)
        if (leaf->variable == variable)
            return leaf;
    g_assert_not_reached();
}
