#include "scaffold/binding.h"

#include "base/text.h"
#include "config/expr/parse.h"
#include "scaffold/param_names.h"

#include <string.h>

#define STRIDE "^ld|stride|pitch"
#define BLOCK_SIZE "^(block_?(size|dim)\\w*|(n_?|num_?)?threads)$"

enum {
    MAX_ELEMENTS = 1 << 22 /* in a tensor whose extents are the launch's own */
};

static Leaf *first_of(const Bindings *binding)
{
    return (Leaf *)binding->leaves->data;
}

static Leaf *end_of(const Bindings *binding)
{
    return first_of(binding) + binding->leaves->len;
}

static bool matches(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

static const char *intern(char *taken)
{
    g_autofree char *text = taken;
    return g_intern_string(text);
}

static bool is_integer(const Leaf *leaf)
{
    const Variable *number = leaf->variable;
    return !number->pointer && !number->boolean && number->format &&
           number->format->kind != FORMAT_FLOAT;
}

static bool may_be_size(const Leaf *leaf)
{
    return is_integer(leaf) && !matches(leaf->name, STRIDE "|offset|seed|" BLOCK_SIZE);
}

static bool is_null(const json_t *given)
{
    return json_is_null(formula_value(given));
}

static bool is_free(const Bindings *binding, const char *name)
{
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++)
        if (g_str_equal(leaf->name, name))
            return false;
    return !matches(name, "^(and|or|not|in|for|if|true|false|yes|no|on|off|null|nullptr|inf|nan|"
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

static void bind_leaf(Bindings *binding, Leaf *leaf, LeafKind kind, const char *argument)
{
    leaf->kind = kind;
    leaf->argument = g_intern_string(argument);
    if (leaf->variable->pointer)
        return;
    meanings_add_id(binding->in_body, leaf->variable->id, argument);
    if (!leaf->is_from_launch)
        meanings_add(binding->in_launch, leaf->variable->given, argument);
}

/* If the kernel's body is not seen to use a pointer, its declaration decides whether it is an
 * output. */
static bool is_written(const Bindings *binding, const Leaf *pointer)
{
    const Variable *variable = pointer->variable;
    if (variable->constant || variable->writes || variable->reads_first)
        return !variable->constant && variable->writes;
    const Leaf *last = NULL;
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        if (leaf->variable->pointer && leaf->variable->constant)
            return true;
        if (leaf->variable->pointer)
            last = leaf;
    }
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++)
        if (leaf->variable->writes)
            return false;
    return pointer == last;
}

static void bind_own_tensors(Bindings *binding)
{
    Leaf *last = NULL;
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        if (!leaf->variable->pointer || leaf->kind)
            continue;
        bind_leaf(binding, leaf, is_written(binding, leaf) ? LEAF_OUTPUT : LEAF_INPUT, leaf->name);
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

static const TensorSpec *take_spec(const Problem *problem, Role role, const char *name,
                                   GHashTable *used)
{
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        if ((name ? g_ascii_strcasecmp(spec->name, name) == 0 : spec->role == role) &&
            spec->role != ROLE_WORKSPACE && g_hash_table_add(used, (void *)spec))
            return spec;
    }
    return NULL;
}

static void set_format(Bindings *binding, const Problem *problem, const char *param,
                       const Variable *pointer)
{
    if (problem_param(problem, param))
        g_string_append_printf(binding->settings, "  %s: %s%s\n", param,
                               pointer->format ? pointer->format->name : "f32",
                               pointer->format ? "" : "  # guess");
}

/* Matches the kernel's pointers to the operation's tensors: by name where the names agree, and the
 * rest in order. */
static bool match_tensors(Bindings *binding, const Problem *problem, Error **error)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        const TensorSpec *spec = leaf->variable->pointer && !leaf->kind
                                     ? take_spec(problem, ROLE_INPUT, leaf->name, used)
                                     : NULL;
        if (spec)
            bind_leaf(binding, leaf, LEAF_EXPRESSION, spec->name);
    }
    bool is_typed = false;
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        const Variable *pointer = leaf->variable;
        if (!pointer->pointer || leaf->is_from_launch)
            continue;
        const TensorSpec *spec = leaf->kind ? problem_tensor(problem, leaf->argument) : NULL;
        if (!spec && !is_written(binding, leaf))
            spec = take_spec(problem, ROLE_INPUT, NULL, used);
        if (!spec && !pointer->constant && (pointer->writes || !pointer->reads_first))
            spec = take_spec(problem, ROLE_OUTPUT, NULL, used);
        if (!spec && !pointer->tests)
            return error_set(error, NO_LOCATION, "it has no tensor for the kernel's %s",
                             leaf->name);
        bind_leaf(binding, leaf, LEAF_EXPRESSION, spec ? spec->name : "null");
        if (spec)
            meanings_add_tensor(binding->in_launch, pointer->given, spec, pointer->format);
        if (spec && spec->role == ROLE_INPUT && !is_typed) {
            set_format(binding, problem, "type", pointer);
            is_typed = true;
        } else if (spec && spec->role == ROLE_OUTPUT && !binding->output) {
            binding->output = g_intern_string(spec->name);
            if (pointer->format)
                set_format(binding, problem, "out_type", pointer);
        }
    }
    const TensorSpec *left = take_spec(problem, ROLE_INPUT, NULL, used);
    left = left ? left : take_spec(problem, ROLE_OUTPUT, NULL, used);
    return !left ||
           error_set(error, NO_LOCATION, "the kernel has no pointer for its tensor %s", left->name);
}

/* The tensor that a stride's name refers to (a for lda or stride_am, x for x_stride), or NULL. */
static const char *strided_tensor(const Bindings *binding, const Problem *problem, const char *name)
{
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        g_autofree char *pattern =
            g_strdup_printf("(^|_|^ld)%s($|_)|^stride_?%s.$", leaf->name, leaf->name);
        if (leaf->variable->pointer && problem_tensor(problem, leaf->argument) &&
            matches(name, pattern))
            return leaf->argument;
    }
    return NULL;
}

/* A tensor's strides are taken to be passed in the order of its axes, and a lone one to be that of
 * its rows. */
static ShortString guess_stride(const Bindings *binding, const Problem *problem, const Leaf *stride)
{
    const char *tensor = strided_tensor(binding, problem, stride->name);
    int count = 0, axis = 0, rank = tensor ? problem_tensor(problem, tensor)->layout.rank : 0;
    for (Leaf *leaf = first_of(binding); tensor && leaf < end_of(binding); leaf++) {
        if (!is_integer(leaf) || !matches(leaf->name, STRIDE) ||
            g_strcmp0(strided_tensor(binding, problem, leaf->name), tensor) != 0)
            continue;
        count++;
        axis += leaf < stride;
    }
    if (count > 1 && (count == rank || count == rank - 1))
        return text_short("%s.strides[%d]", tensor, axis);
    return text_short("%s.shape[-1]", tensor ? tensor : problem->tensors[0].name);
}

static gboolean is_same_text(const void *left, const void *right)
{
    return g_strcmp0(left, right) == 0;
}

static bool is_bound_to(const Bindings *binding, const char *argument)
{
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++)
        if (g_strcmp0(leaf->argument, argument) == 0 && !matches(leaf->name, STRIDE))
            return true;
    return g_ptr_array_find_with_equal_func(binding->constants, argument, is_same_text, NULL);
}

/* A number goes by its own name, or else by that of the variable that the launch gives it. */
static void match_params(Bindings *binding, const Problem *problem)
{
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        const char *given = json_string_value(json_object_get(leaf->variable->given, "name"));
        const Param *param = leaf->kind ? NULL : param_named(problem, leaf->name);
        if (!leaf->kind && !param && given && !matches(leaf->name, STRIDE))
            param = param_named(problem, given);
        if (param && (param->value.kind == VALUE_REAL || leaf->variable->boolean ||
                      is_integer(leaf) || problem_param(problem, leaf->name)))
            bind_leaf(binding, leaf, LEAF_EXPRESSION, param->name);
    }
}

/* What is compiled into the kernel: a template's arguments, and a function in its name. */
static void match_constants(Bindings *binding, const Kernel *kernel, const Problem *problem)
{
    for (size_t i = 0; i < json_array_size(kernel->constants); i++) {
        const json_t *constant = json_array_get(kernel->constants, i);
        const json_t *value = json_object_get(constant, "value");
        const Param *param =
            param_named(problem, json_string_value(json_object_get(constant, "name")));
        bool fits = param && !is_bound_to(binding, param->name) &&
                    param->value.kind == (json_is_boolean(value) ? VALUE_BOOLEAN : VALUE_INTEGER) &&
                    (json_is_boolean(value) || json_integer_value(value) > 0);
        g_ptr_array_add(binding->constants, fits ? (char *)param->name : NULL);
    }
    for (int i = 0; i < problem->param_count; i++) {
        const Param *param = &problem->params[i];
        const char *choice = param_choice_in(param, kernel->entry);
        if (choice && param->value.kind == VALUE_WORD && !g_str_equal(choice, param->value.word) &&
            !format_find(choice))
            g_string_append_printf(binding->settings, "  %s: %s  # guess: from the kernel's name\n",
                                   param->name, choice);
    }
}

/* The host's variables that the kernel is not passed, such as a batch size that only the grid has.
 * A constant of one letter is more often a tile's edge. */
static void match_host_variables(Bindings *binding, const Problem *problem, json_t *formula)
{
    const char *id = json_string_value(json_object_get(formula, "id"));
    const char *name = json_string_value(json_object_get(formula, "name"));
    const Param *param = name ? param_named(problem, name) : NULL;
    double value;
    if (id && meanings_has(binding->in_launch, id))
        return;
    if (param && param->is_size && (name[1] || !formula_evaluate(formula, NULL, &value))) {
        meanings_add_id(binding->in_launch, id, param->name);
        return;
    }
    for (size_t i = 0; i < json_array_size(formula); i++)
        match_host_variables(binding, problem, json_array_get(formula, i));
    for (void *each = json_object_iter(formula); each; each = json_object_iter_next(formula, each))
        match_host_variables(binding, problem, json_object_iter_value(each));
}

/* Binds a number that the file's launch computes from what has a meaning already. */
static bool bind_as_launched(Bindings *binding, Leaf *leaf)
{
    bool varies = false;
    g_autofree char *given = formula_translate(leaf->variable->given, binding->in_launch, &varies);
    if (!given || !varies)
        return false;
    leaf->is_from_launch = true;
    bind_leaf(binding, leaf, LEAF_EXPRESSION, given);
    return true;
}

static void match_names(Bindings *binding, const Problem *problem, const char *rows,
                        const char *columns)
{
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        if (leaf->kind || bind_as_launched(binding, leaf))
            continue;
        g_autofree char *lower = g_ascii_strdown(leaf->name, -1);
        if (matches(lower, "^(m|h|height|(n_?|num_?)?(rows|tokens))$"))
            bind_leaf(binding, leaf, LEAF_EXPRESSION, rows);
        else if (matches(lower, "^(d|w|width|dim|hidden\\w*|(n_?|num_?)?col(umn)?s)$"))
            bind_leaf(binding, leaf, LEAF_EXPRESSION, columns);
        else if (is_integer(leaf) && matches(lower, STRIDE))
            bind_leaf(binding, leaf, LEAF_EXPRESSION, guess_stride(binding, problem, leaf).text);
    }
}

/* A size parameter whose name matches nothing takes the operation's next size, or else the next
 * extent of its first tensor. */
static void match_numbers(Bindings *binding, const Problem *problem)
{
    const char *first = problem->tensors[0].name;
    ShortString rows = text_short("prod(%s.shape[:-1])", first);
    ShortString columns = text_short("%s.shape[-1]", first);
    match_names(binding, problem, rows.text, columns.text);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    guint sizes = 0;
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        sizes += may_be_size(leaf);
        if (may_be_size(leaf) && !leaf->kind)
            g_ptr_array_add(left, leaf);
    }
    bool has_extents = false;
    for (const Param *param = problem->params; param < problem->params + problem->param_count;
         param++) {
        has_extents |= param->is_size && param->value.kind != VALUE_LIST;
        if (param->is_size && param->value.kind != VALUE_LIST && !is_bound_to(binding, param->name))
            g_ptr_array_add(spare, (char *)param->name);
    }
    ShortString all = text_short("prod(%s.shape)", first);
    if (sizes == 1 && !has_extents)
        g_ptr_array_add(spare, all.text);
    if (!has_extents && !is_bound_to(binding, rows.text))
        g_ptr_array_add(spare, rows.text);
    if (!has_extents && !is_bound_to(binding, columns.text))
        g_ptr_array_add(spare, columns.text);
    for (guint i = 0; left->len <= spare->len && i < left->len; i++)
        bind_leaf(binding, left->pdata[i], LEAF_EXPRESSION, spare->pdata[i]);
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
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++)
        if (!leaf->kind)
            g_ptr_array_add(numbers, leaf);
    g_ptr_array_sort(numbers, compare_formulas);
    for (guint i = 0; i < numbers->len; i++) {
        Leaf *leaf = numbers->pdata[i];
        if (bind_as_launched(binding, leaf))
            continue;
        const char *given =
            intern(formula_translate(leaf->variable->given, binding->in_launch, NULL));
        while (operation &&
               (problem_param(operation, leaf->name) || problem_tensor(operation, leaf->name)))
            leaf->name = intern(g_strconcat(leaf->name, "_", NULL));
        bind_leaf(binding, leaf, LEAF_PARAM, leaf->name);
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
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++)
        has_stride |= leaf->kind == LEAF_PARAM && is_integer(leaf) && matches(leaf->name, STRIDE);
    return has_stride && json_object_get(kernel->usage.indices, "blockIdx.x") &&
           !json_array_size(kernel->usage.bounds) && is_free(binding, "rows");
}

/* Returns the last one's name, or NULL. */
static const char *choose_sizes(Bindings *binding, const Kernel *kernel)
{
    static const char *const extents[] = {"37", "259", "19", "5"};
    size_t rank = 0;
    double elements = 1; /* by the launch's own numbers */
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        if (leaf->kind != LEAF_PARAM || !may_be_size(leaf) || rank == G_N_ELEMENTS(extents) ||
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
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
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
    if (matches(leaf->name, "^eps"))
        return "1e-5";
    if (matches(leaf->name, BLOCK_SIZE))
        return "256";
    if (matches(leaf->name, "offset"))
        return "0";
    return row_length && is_integer(leaf) && matches(leaf->name, STRIDE) ? row_length : "1";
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
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++) {
        leaf->is_from_launch = leaf->variable->pointer && is_null(leaf->variable->given);
        if (leaf->is_from_launch)
            bind_leaf(binding, leaf, LEAF_EXPRESSION, "null");
    }
    if (operation && !match_tensors(binding, operation, error))
        return NULL;
    if (operation) {
        match_params(binding, operation);
        match_constants(binding, kernel, operation);
        match_host_variables(binding, operation, (json_t *)kernel->launch);
        match_numbers(binding, operation);
    } else {
        bind_own_tensors(binding);
    }
    bind_numbers(binding, operation);
    const char *row_length = operation ? NULL : choose_sizes(binding, kernel);
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++)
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
    for (Leaf *leaf = first_of(binding); leaf < end_of(binding); leaf++)
        if (leaf->variable == variable)
            return leaf;
    g_assert_not_reached();
}
