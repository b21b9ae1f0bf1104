#include "scaffold/draft.h"

#include "base/text.h"
#include "config/load/catalog.h"
#include "runner/runner.h"
#include "scaffold/launch_guess.h"
#include "scaffold/scalar.h"
#include "scaffold/triton_defines.h"

#include <string.h>

enum {
    USUAL_ELEMENTS = 1024,
    MAX_ELEMENTS = 1 << 24,
};

static bool matches(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

static const Leaf *leaf_at(const Bindings *binding, guint index)
{
    return &g_array_index(binding->leaves, Leaf, index);
}

static void append_section(GString *yaml, const char *name, const GString *lines)
{
    if (lines->len)
        g_string_append_printf(yaml, "%s:\n%s", name, lines->str);
}

static const json_t *constant_part(const Kernel *kernel, guint index, const char *key)
{
    return json_object_get(json_array_get(kernel->constants, index), key);
}

static void append_params(GString *yaml, const DraftRequest *request, const Bindings *binding,
                          const char *option)
{
    g_autoptr(GString) lines = g_string_new(binding->settings->str);
    for (guint i = 0; !request->guessed_entry && i < binding->constants->len; i++) {
        const char *param = binding->constants->pdata[i];
        g_autofree char *value =
            json_dumps(constant_part(request->kernel, i, "value"), JSON_ENCODE_ANY);
        if (param && g_strcmp0(param, option) != 0)
            g_string_append_printf(lines, "  %s: %s  # guess: for %s\n", param, value,
                                   json_string_value(constant_part(request->kernel, i, "name")));
    }
    if (option)
        g_string_append_printf(lines, "  %s: true  # guess: from the kernel's pointers\n", option);
    for (guint i = 0; i < binding->leaves->len; i++) {
        const Leaf *leaf = leaf_at(binding, i);
        if (leaf->kind != LEAF_PARAM && leaf->kind != LEAF_SIZE)
            continue;
        const char *comment = leaf->is_from_launch ? "from the file's launch" : "guess";
        g_string_append_printf(lines, "  %s: %s  # %s\n", leaf->name, leaf->value,
                               leaf->variable->failed ? "guess, and its type did not compile"
                                                      : comment);
    }
    append_section(yaml, "params", lines);
}

static void append_tensor(GString *lines, const Leaf *leaf, const char *shape)
{
    const Variable *pointer = leaf->variable;
    /* A struct of several types is drafted as its bytes. */
    bool is_bytes = !pointer->format && pointer->bytes > 0;
    const Format *format =
        pointer->format ? pointer->format : format_find(is_bytes ? "ui8" : "f32");
    int64_t lanes = is_bytes ? pointer->bytes : pointer->lanes;
    g_string_append_printf(lines, "  %s: {type: %s, shape: [%s", leaf->name, format->name, shape);
    if (lanes > 1)
        g_string_append_printf(lines, ", %" G_GINT64_FORMAT, lanes);
    g_string_append_c(lines, ']');
    const char *generator = format->kind == FORMAT_FLOAT ? "uniform -1 1" : "integers 0 4";
    if (is_bytes || pointer->boolean)
        generator = is_bytes ? "zeros" : "integers 0 2";
    bool is_updated = leaf->kind == LEAF_OUTPUT && pointer->reads_first;
    if (leaf->kind == LEAF_INPUT || is_updated)
        g_string_append_printf(lines, ", generator: %s", generator);
    g_string_append(lines, "}  # guess: the shape");
    if (pointer->failed)
        g_string_append(lines, " and type, since the file's type did not compile");
    else if (!pointer->format)
        g_string_append_printf(lines, " and type%s%s", *pointer->type ? ", for " : "",
                               pointer->type);
    g_string_append(lines, is_updated ? "; the kernel reads it first" : "");
    g_string_append(lines, pointer->tests ? "; it may be null in args\n" : "\n");
}

static void append_tensors(GString *yaml, const Bindings *binding, int64_t threads, bool has_output)
{
    g_autoptr(GString) shape = g_string_new(binding->adds_rows ? "rows" : NULL);
    for (guint i = 0; i < binding->leaves->len; i++)
        if (leaf_at(binding, i)->kind == LEAF_SIZE)
            g_string_append_printf(shape, "%s%s", shape->len ? ", " : "",
                                   leaf_at(binding, i)->name);
    if (!shape->len)
        g_string_printf(shape, "%d",
                        threads > 0 && threads <= MAX_ELEMENTS ? (int)threads : USUAL_ELEMENTS);
    g_autoptr(GString) inputs = g_string_new(NULL);
    g_autoptr(GString) outputs = g_string_new(NULL);
    for (guint i = 0; i < binding->leaves->len; i++) {
        const Leaf *leaf = leaf_at(binding, i);
        const TensorSpec *shipped = binding->operation && leaf->variable->reads_first
                                        ? problem_tensor(binding->operation, leaf->argument)
                                        : NULL;
        if (leaf->kind == LEAF_INPUT || leaf->kind == LEAF_OUTPUT)
            append_tensor(leaf->kind == LEAF_INPUT ? inputs : outputs, leaf, shape->str);
        else if (shipped && shipped->role == ROLE_OUTPUT && !shipped->generator)
            g_string_append_printf(outputs,
                                   "  %s: {generator: zeros}  # guess: the kernel reads it first, "
                                   "so its caller must clear it\n",
                                   shipped->name);
    }
    if (!has_output)
        g_string_append(outputs, "  output: {type: f32, shape: [1024]}  # guess: put it in args\n");
    append_section(yaml, "inputs", inputs);
    append_section(yaml, "outputs", outputs);
}

static void append_size(GString *yaml, const char *key, const Size *size, bool is_list)
{
    if (!size->extents->len)
        return;
    g_string_append_printf(yaml, "  %s: %s", key, is_list ? "[" : "");
    for (guint axis = 0; axis < size->extents->len; axis++) {
        g_string_append(yaml, axis ? ", " : "");
        scalar_append(yaml, size->extents->pdata[axis]);
    }
    g_string_append_printf(yaml, "%s  # %s\n", is_list ? "]" : "", size->comment);
}

static void append_argument(GString *yaml, const Bindings *binding, const Variable *variable)
{
    if (!variable->members) {
        scalar_append(yaml, binding_find(binding, variable)->argument);
        return;
    }
    bool is_list = variable->is_list || !variable->members->len;
    g_string_append_c(yaml, is_list ? '[' : '{');
    for (guint i = 0; i < variable->members->len; i++) {
        const Variable *member = variable->members->pdata[i];
        g_string_append_printf(yaml, "%s%s%s", i ? ", " : "", is_list ? "" : member->name,
                               is_list ? "" : ": ");
        append_argument(yaml, binding, member);
    }
    g_string_append_c(yaml, is_list ? ']' : '}');
}

static void append_arguments(GString *yaml, const Kernel *kernel, const Bindings *binding)
{
    g_string_append(yaml, "  args: [");
    for (guint i = 0; i < kernel->parameters->len; i++) {
        g_string_append(yaml, i ? ", " : "");
        append_argument(yaml, binding, kernel->parameters->pdata[i]);
    }
    bool is_guess = false;
    for (guint i = 0; i < binding->leaves->len; i++) {
        const Leaf *leaf = leaf_at(binding, i);
        is_guess |= !leaf->is_from_launch && g_ascii_strcasecmp(leaf->name, leaf->argument) != 0;
    }
    g_string_append(yaml, is_guess ? "]  # guess: for " : "]");
    for (guint i = 0; is_guess && i < kernel->parameters->len; i++) {
        const Variable *parameter = kernel->parameters->pdata[i];
        g_string_append_printf(yaml, "%s%s", i ? ", " : "",
                               *parameter->name ? parameter->name : parameter->type);
    }
    g_string_append_c(yaml, '\n');
}

static void append_source(GString *yaml, const DraftRequest *request)
{
    g_string_append(yaml, "  source: ");
    scalar_append(yaml, request->source);
    g_string_append_printf(yaml, "\n%s", request->build);
}

/* The param that a template's argument stands for, or NULL. */
static const char *param_at(const Kernel *kernel, const Bindings *binding, int position)
{
    for (guint i = 0; i < binding->constants->len; i++)
        if (json_integer_value(constant_part(kernel, i, "position")) == position)
            return binding->constants->pdata[i];
    return NULL;
}

/* The entry with ${param} in place of each such argument. */
static char *follow_params(const char *entry, const Kernel *kernel, const Bindings *binding)
{
    GString *text = g_string_new(NULL);
    int depth = 0, position = 0;
    while (*entry) {
        char letter = *entry++;
        g_string_append_c(text, letter);
        depth += (strchr("<({", letter) != NULL) - (strchr(">)}", letter) != NULL);
        const char *param = depth == 1 && (letter == '<' || letter == ',')
                                ? param_at(kernel, binding, position++)
                                : NULL;
        if (param) {
            g_string_append_printf(text, "%s${%s}", letter == ',' ? " " : "", param);
            entry += strcspn(entry, ",>");
        }
    }
    return g_string_free(text, FALSE);
}

static void append_entry(GString *yaml, const DraftRequest *request, const Bindings *binding)
{
    bool has_type = binding->operation && problem_param(binding->operation, "type");
    g_autofree char *entry = follow_params(
        request->guessed_entry && has_type ? request->guessed_entry : request->kernel->entry,
        request->kernel, binding);
    g_string_append(yaml, "  entry: ");
    if (matches(entry, "^\\w(?:[\\w<>,&*(){}$ -]|::)*$"))
        g_string_append(yaml, entry);
    else
        scalar_append(yaml, entry);
    g_string_append(yaml, request->guessed_entry ? "  # guess: the template's arguments\n" : "\n");
}

/* A reference takes a struct's members one by one, since its pointers are to double. */
static void append_reference(GString *yaml, const DraftRequest *request, const Bindings *binding)
{
    if (request->kernel->defines) {
        g_string_append(yaml, "\n# Still to write: the right answer. Or give the Python package a "
                              "function, or draft again\n# with --op.\n"
                              "reference: {command: [python3, reference.py]}\n");
        return;
    }
    g_autoptr(GString) signature = g_string_new(NULL);
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (guint i = 0; i < binding->leaves->len; i++) {
        const Leaf *leaf = leaf_at(binding, i);
        const Variable *variable = leaf->variable;
        if (variable->pointer && leaf->kind == LEAF_EXPRESSION)
            continue;
        const char *type = variable->boolean ? "bool " : "double ";
        if (variable->pointer)
            type = leaf->kind == LEAF_INPUT ? "const double *" : "double *";
        else if (variable->format && variable->format->kind != FORMAT_FLOAT && !variable->boolean)
            type = variable->format->bits > 32 ? "long " : "int ";
        g_string_append_printf(signature, "%s%s%s", signature->len ? ", " : "", type, leaf->name);
        g_string_append(arguments, arguments->len ? ", " : "");
        scalar_append(arguments, leaf->argument);
    }
    g_string_append_printf(
        yaml,
        "\n# Still to write: the right answer, as plain loops in one thread.\n"
        "#   __global__ void reference(%s)\n"
        "# Or use `reference: {command: [python3, reference.py]}`, or draft again with --op.\n"
        "reference:\n",
        signature->str);
    append_source(yaml, request);
    g_string_append_printf(yaml, "  entry: reference\n  block: [1]\n  grid: [1]\n  args: [%s]\n",
                           arguments->str);
}

static Case *load_operation(const char *operation, Error **error)
{
    g_autoptr(GPtrArray) catalog = catalog_new();
    if (!catalog_add(catalog, operation, error))
        return NULL;
    g_autoptr(GPtrArray) configs = config_load(((CatalogEntry *)catalog->pdata[0])->path, error);
    return configs ? case_new(configs->pdata[0], 0) : NULL;
}

/* An operation may have more tensors with one of its options on, which *option then names. */
static Bindings *fit_operation(const Kernel *kernel, const Problem *plain, const char **option)
{
    Target target = device_target(NULL);
    for (const Param *param = plain->params; param < plain->params + plain->param_count; param++) {
        if (param->value.kind != VALUE_BOOLEAN || param->value.boolean)
            continue;
        g_autoptr(Case) changed = case_with(plain->origin, param->name, "true");
        g_autoptr(Problem) problem = problem_resolve(changed, &target, NULL);
        Bindings *binding = problem ? binding_new(kernel, problem, NULL) : NULL;
        if (binding) {
            *option = param->name;
            return binding;
        }
    }
    return NULL;
}

static char *draft(const DraftRequest *request, const char *operation, Error **error)
{
    const Kernel *kernel = request->kernel;
    Target target = device_target(NULL);
    g_autoptr(Case) first = operation ? load_operation(operation, error) : NULL;
    g_autoptr(Problem) problem = first ? problem_resolve(first, &target, error) : NULL;
    if (operation && !problem)
        return NULL;
    const char *option = NULL;
    g_autoptr(Error) misfit = NULL;
    g_autoptr(Bindings) binding = binding_new(kernel, problem, &misfit);
    if (!binding && problem)
        binding = fit_operation(kernel, problem, &option);
    if (!binding) {
        error_set(error, NO_LOCATION, "%s does not fit %s: %s", operation, kernel->entry,
                  misfit->message);
        error_advise(error, "see its tensors in hiplens-ops(7), or leave out --op");
        return NULL;
    }
    bool has_output = binding->output != NULL;
    if (!has_output)
        binding->output = "output";
    g_autofree char *defines = triton_defines_draft(kernel, binding);
    g_auto(Sizes) sizes = launch_guess_sizes(kernel, binding);

    GString *yaml = g_string_new(
        "# A draft: check each line that is marked as a guess. See hiplens-config(5).\n");
    if (operation) {
        g_string_append(yaml, "extends: ");
        scalar_append(yaml, operation);
        g_string_append(yaml, request->operation ? "\n" : "  # guess: from the kernel's name\n");
    }
    append_params(yaml, request, binding, option);
    append_tensors(yaml, binding, sizes.threads, has_output);
    g_string_append(yaml, "kernel:\n");
    append_source(yaml, request);
    append_entry(yaml, request, binding);
    g_string_append(yaml, defines);
    if (!kernel->defines)
        append_size(yaml, "block", &sizes.block, true);
    append_size(yaml, "grid", &sizes.grid, true);
    append_size(yaml, "shared", &sizes.shared, false);
    append_arguments(yaml, kernel, binding);
    if (!operation)
        append_reference(yaml, request, binding);
    return g_string_free(yaml, FALSE);
}

char *draft_config(const DraftRequest *request, Error **error)
{
    static const char *const hints[][2] = {
        {"gemm|mat_?mul|matrix_?mul", "matmul"},
        {"attention|attn|flash|fmha", "attention"},
        {"softmax", "softmax"},
        {"rms_?norm", "rms_norm"},
        {"layer_?norm", "layer_norm"},
        {"transpose", "transpose"},
        {"(^|_|:|vec|vector)add", "binary"},
    };
    const char *entry = request->kernel->entry;
    g_autofree char *name = g_strndup(entry, strcspn(entry, "<"));
    for (size_t i = 0; !request->operation && i < G_N_ELEMENTS(hints); i++) {
        char *yaml = matches(name, hints[i][0]) && !matches(name, "backward|bwd|grad")
                         ? draft(request, hints[i][1], NULL)
                         : NULL;
        if (yaml)
            return yaml;
    }
    return draft(request, request->operation, error);
}
