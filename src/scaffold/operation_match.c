#include "scaffold/operation_match.h"

#include "base/text.h"
#include "scaffold/param_names.h"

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
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        const TensorSpec *spec = leaf->variable->pointer && !leaf->kind
                                     ? take_spec(problem, ROLE_INPUT, leaf->name, used)
                                     : NULL;
        if (spec)
            leaf_bind(binding, leaf, LEAF_EXPRESSION, spec->name);
    }
    bool is_typed = false;
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        const Variable *pointer = leaf->variable;
        if (!pointer->pointer || leaf->is_from_launch)
            continue;
        const TensorSpec *spec = leaf->kind ? problem_tensor(problem, leaf->argument) : NULL;
        if (!spec && !leaf_is_written(binding, leaf))
            spec = take_spec(problem, ROLE_INPUT, NULL, used);
        if (!spec && !pointer->constant && (pointer->writes || !pointer->reads_first))
            spec = take_spec(problem, ROLE_OUTPUT, NULL, used);
        if (!spec && !pointer->tests)
            return error_set(error, NO_LOCATION, "it has no tensor for the kernel's %s",
                             leaf->name);
        leaf_bind(binding, leaf, LEAF_EXPRESSION, spec ? spec->name : "null");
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
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        g_autofree char *pattern =
            g_strdup_printf("(^|_|^ld)%s($|_)|^stride_?%s.$", leaf->name, leaf->name);
        if (leaf->variable->pointer && problem_tensor(problem, leaf->argument) &&
            leaf_name_matches(name, pattern))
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
    for (Leaf *leaf = leaf_first(binding); tensor && leaf < leaf_end(binding); leaf++) {
        if (!leaf_is_integer(leaf) || !leaf_name_matches(leaf->name, STRIDE_NAMES) ||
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
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++)
        if (g_strcmp0(leaf->argument, argument) == 0 &&
            !leaf_name_matches(leaf->name, STRIDE_NAMES))
            return true;
    return g_ptr_array_find_with_equal_func(binding->constants, argument, is_same_text, NULL);
}

/* A number goes by its own name, or else by that of the variable that the launch gives it. */
static void match_params(Bindings *binding, const Problem *problem)
{
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        const char *given = json_string_value(json_object_get(leaf->variable->given, "name"));
        const Param *param = leaf->kind ? NULL : param_named(problem, leaf->name);
        if (!leaf->kind && !param && given && !leaf_name_matches(leaf->name, STRIDE_NAMES))
            param = param_named(problem, given);
        if (param && (param->value.kind == VALUE_REAL || leaf->variable->boolean ||
                      leaf_is_integer(leaf) || problem_param(problem, leaf->name)))
            leaf_bind(binding, leaf, LEAF_EXPRESSION, param->name);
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

static void match_names(Bindings *binding, const Problem *problem, const char *rows,
                        const char *columns)
{
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        if (leaf->kind || leaf_bind_as_launched(binding, leaf))
            continue;
        g_autofree char *lower = g_ascii_strdown(leaf->name, -1);
        if (leaf_name_matches(lower, "^(m|h|height|(n_?|num_?)?(rows|tokens))$"))
            leaf_bind(binding, leaf, LEAF_EXPRESSION, rows);
        else if (leaf_name_matches(lower, "^(d|w|width|dim|hidden\\w*|(n_?|num_?)?col(umn)?s)$"))
            leaf_bind(binding, leaf, LEAF_EXPRESSION, columns);
        else if (leaf_is_integer(leaf) && leaf_name_matches(lower, STRIDE_NAMES))
            leaf_bind(binding, leaf, LEAF_EXPRESSION, guess_stride(binding, problem, leaf).text);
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
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        sizes += leaf_may_be_size(leaf);
        if (leaf_may_be_size(leaf) && !leaf->kind)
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
        leaf_bind(binding, left->pdata[i], LEAF_EXPRESSION, spare->pdata[i]);
}

bool operation_match(Bindings *binding, const Kernel *kernel, Error **error)
{
    const Problem *operation = binding->operation;
    if (!match_tensors(binding, operation, error))
        return false;
    match_params(binding, operation);
    match_constants(binding, kernel, operation);
    match_host_variables(binding, operation, (json_t *)kernel->launch);
    match_numbers(binding, operation);
    return true;
}
