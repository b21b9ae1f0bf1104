#include "import/draft.h"

#include "config/catalog.h"
#include "import/geometry.h"
#include "import/launch.h"
#include "run/runner.h"

#include <jansson.h>

typedef struct {
    const Declaration *kernel;
    const Variable *parameters;
    guint count;
    GHashTable *meanings; /* from a parameter's name to its argument */
    GString *params;      /* lines of each section */
    GString *inputs;
    GString *outputs;
    const char *output;     /* the first one's name */
    const LaunchSite *site; /* or NULL */
    bool guessed;           /* an argument is not simply the tensor or param of its name */
} Drafter;

static bool matches(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

static void append_quoted(GString *yaml, const char *text)
{
    json_auto_t *string = json_string(text);
    g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    g_string_append(yaml, matches(text, "^[\\w./][\\w./ ()<>*+-]*$") || !quoted ? text : quoted);
}

static bool is_integer(const Variable *variable)
{
    return !variable->pointer && variable->format && variable->format->kind != FORMAT_FLOAT;
}

static bool is_written(const Drafter *drafter, const Variable *pointer)
{
    if (pointer->constant)
        return false;
    for (guint i = 0; i < drafter->count; i++)
        if (drafter->parameters[i].pointer && drafter->parameters[i].constant)
            return true;
    Label store = text_label("[;{})e] %s \\[ [^;=]* \\] \\+?= |atomic\\w+ \\( (& )?%s ",
                             pointer->name, pointer->name);
    return g_regex_match_simple(store.text, drafter->kernel->body, 0, 0);
}

static void mean(Drafter *drafter, const Variable *parameter, const char *argument)
{
    g_hash_table_insert(drafter->meanings, parameter->name, g_strdup(argument));
    drafter->guessed |= g_ascii_strcasecmp(parameter->name, argument) != 0;
}

static const char *format_name(const Variable *pointer)
{
    return pointer->format ? pointer->format->name : "f32";
}

/* A number that the operation does not know becomes a param of its own. */
static void add_param(Drafter *drafter, const Variable *parameter, const char *value)
{
    if (!parameter->format && !matches(parameter->type, "^(bool|T\\w*)$")) {
        mean(drafter, parameter, "[]");
        g_string_append_printf(drafter->params, "  # guess: %s is a %s; list its members in args\n",
                               parameter->name, parameter->type);
        return;
    }
    mean(drafter, parameter, parameter->name);
    if (!value)
        value = matches(parameter->type, "bool")   ? "false"
                : matches(parameter->name, "^eps") ? "1e-5"
                                                   : "1";
    g_string_append_printf(drafter->params, "  %s: %s  # guess\n", parameter->name, value);
}

static void draft_alone(Drafter *drafter)
{
    static const char *const sizes[] = {"37", "259", "19", "5"};
    g_autoptr(GString) shape = g_string_new(NULL);
    for (guint i = 0, rank = 0; i < drafter->count; i++) {
        const Variable *number = &drafter->parameters[i];
        bool size = is_integer(number) && rank < G_N_ELEMENTS(sizes) &&
                    !matches(number->name, "^ld|stride|pitch|offset");
        if (size)
            g_string_append_printf(shape, "%s%s", rank ? ", " : "", number->name);
        if (!number->pointer)
            add_param(drafter, number, size ? sizes[rank++] : NULL);
    }
    for (guint i = 0; i < drafter->count; i++) {
        const Variable *pointer = &drafter->parameters[i];
        if (!pointer->pointer)
            continue;
        bool last = true;
        for (guint later = i + 1; later < drafter->count; later++)
            last &= !drafter->parameters[later].pointer;
        bool written = is_written(drafter, pointer) || (last && !drafter->output);
        mean(drafter, pointer, pointer->name);
        g_string_append_printf(written ? drafter->outputs : drafter->inputs,
                               "  %s: {type: %s, shape: [%s]%s}  # guess: the shape%s\n",
                               pointer->name, format_name(pointer),
                               shape->len ? shape->str : "1024",
                               written ? ""
                               : pointer->format && pointer->format->kind != FORMAT_FLOAT
                                   ? ", generator: integers 0 4"
                                   : ", generator: uniform -1 1",
                               pointer->format ? "" : " and type");
        if (written && !drafter->output)
            drafter->output = pointer->name;
    }
    if (!drafter->output) {
        drafter->output = "output";
        g_string_append(
            drafter->outputs,
            "  output: {type: f32, shape: [1024]}  # guess: put it in a list in args\n");
    }
}

static const Operand *next_operand(const Problem *problem, Role role, const char *name,
                                   GHashTable *used)
{
    for (int i = 0; i < problem->operand_count; i++) {
        const Operand *operand = &problem->operands[i];
        if ((name ? g_ascii_strcasecmp(operand->name, name) == 0 : operand->role == role) &&
            operand->role != ROLE_WORKSPACE && g_hash_table_add(used, (void *)operand))
            return operand;
    }
    return NULL;
}

/* By name where the names agree, and the rest in order. */
static bool match_tensors(Drafter *drafter, const Problem *problem, Error **error)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autofree const Operand **matched = g_new0(const Operand *, drafter->count + 1);
    for (guint i = 0; i < drafter->count; i++)
        if (drafter->parameters[i].pointer)
            matched[i] = next_operand(problem, ROLE_INPUT, drafter->parameters[i].name, used);
    bool typed = false;
    for (guint i = 0; i < drafter->count; i++) {
        const Variable *pointer = &drafter->parameters[i];
        if (!pointer->pointer)
            continue;
        if (!matched[i] && !is_written(drafter, pointer))
            matched[i] = next_operand(problem, ROLE_INPUT, NULL, used);
        if (!matched[i] && !(matched[i] = next_operand(problem, ROLE_OUTPUT, NULL, used)))
            return error_set(error, NOWHERE, "it has no tensor for the kernel's %s", pointer->name);
        mean(drafter, pointer, matched[i]->name);
        bool input = matched[i]->role == ROLE_INPUT;
        if (input && !typed && problem_param(problem, "type"))
            g_string_append_printf(drafter->params, "  type: %s%s\n", format_name(pointer),
                                   pointer->format ? "" : "  # guess");
        else if (!input && pointer->format && !drafter->output &&
                 problem_param(problem, "out_type"))
            g_string_append_printf(drafter->params, "  out_type: %s\n", pointer->format->name);
        typed |= input;
        if (!input && !drafter->output)
            drafter->output = matched[i]->name;
    }
    const Operand *left = next_operand(problem, ROLE_INPUT, NULL, used);
    left = left ? left : next_operand(problem, ROLE_OUTPUT, NULL, used);
    return !left ||
           error_set(error, NOWHERE, "the kernel has no pointer for its tensor %s", left->name);
}

static void match_number(Drafter *drafter, const Problem *problem, const Variable *number,
                         int integers)
{
    static const char *const shapes[][2] = {
        {"^(m|h|height|(n_?|num_?)?rows)$", "prod(%s.shape[:-1])"},
        {"^(d|w|width|dim|hidden\\w*|(n_?|num_?)?col(umn)?s)$", "%s.shape[-1]"},
    };
    g_autofree char *lower = g_ascii_strdown(number->name, -1);
    const Param *param = problem_param(problem, lower);
    if (param && param->value.kind != VALUE_LIST) {
        mean(drafter, number, lower);
        return;
    }
    g_autoptr(GString) argument = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (matches(lower, shapes[i][0]))
            g_string_assign(argument, shapes[i][1]);
    if (!argument->len && is_integer(number) && (integers == 1 || g_str_equal(lower, "n")))
        g_string_assign(argument, integers == 1 ? "prod(%s.shape)" : "%s.shape[-1]");
    g_string_replace(argument, "%s", problem->operands[0].name, 1);
    if (argument->len)
        mean(drafter, number, argument->str);
    else
        add_param(drafter, number, NULL);
}

static Problem *resolve_operation(const char *operation, Error **error)
{
    g_autoptr(GPtrArray) catalog = catalog_new();
    if (!catalog_add(catalog, operation, error))
        return NULL;
    g_autoptr(GPtrArray) configs = config_load(((CatalogEntry *)catalog->pdata[0])->path, error);
    if (!configs)
        return NULL;
    g_autoptr(Case) first = case_new(configs->pdata[0], 0);
    Target target = runner_target(NULL);
    return problem_resolve(first, &target, error);
}

static bool draft_extension(Drafter *drafter, const Problem *problem, Error **error)
{
    if (!match_tensors(drafter, problem, error))
        return false;
    int integers = 0;
    for (guint i = 0; i < drafter->count; i++)
        integers += is_integer(&drafter->parameters[i]);
    for (guint i = 0; i < drafter->count; i++)
        if (!drafter->parameters[i].pointer)
            match_number(drafter, problem, &drafter->parameters[i], integers);
    return true;
}

/* What the launch gives a template parameter, if that means the same outside its function. */
static const char *launched_template(const LaunchSite *site, guint index)
{
    if (!site || index >= g_strv_length(site->templates))
        return NULL;
    const char *text = site->templates[index];
    const char *digits = g_hash_table_lookup(site->scan->constants, text);
    return digits                                                      ? digits
           : scan_format(text) || matches(text, "^(\\d+|true|false)$") ? text
                                                                       : NULL;
}

/* The kernel's parameters, with the formats that the launch's template arguments give them. */
static Variable *instantiate(const Declaration *kernel, const LaunchSite *site)
{
    guint count = kernel->parameters->len;
    Variable *parameters = g_memdup2(kernel->parameters->data, count * sizeof(Variable));
    for (guint t = 0; t < kernel->template_parameters->len; t++) {
        const char *name = g_array_index(kernel->template_parameters, Variable, t).name;
        for (guint i = 0; launched_template(site, t) && i < count; i++)
            if (g_str_equal(parameters[i].type, name))
                parameters[i].format = scan_format(launched_template(site, t));
    }
    return parameters;
}

static void append_entry(GString *yaml, const Drafter *drafter, int edge, bool has_type)
{
    const Declaration *kernel = drafter->kernel;
    g_autoptr(GString) entry = g_string_new(kernel->name);
    guint count = kernel->template_parameters->len;
    bool guessed = false;
    for (guint i = 0; i < count; i++) {
        const char *type = g_array_index(kernel->template_parameters, Variable, i).type;
        const char *launched = launched_template(drafter->site, i);
        guessed |= !launched;
        g_string_append_printf(entry, "%s%s%s", i ? ", " : "<",
                               launched ? launched
                               : g_str_equal(type, "typename")
                                   ? (has_type ? "${ctype(type)}" : "float")
                               : g_str_equal(type, "bool") ? "false"
                                                           : text_label("%d", edge).text,
                               i + 1 == count ? ">" : "");
    }
    g_string_append_printf(yaml, "  entry: %s%s\n", entry->str,
                           guessed ? "  # guess: the template's arguments" : "");
}

static void append_extents(GString *yaml, const char *key, char *const *extents, bool launched)
{
    g_string_append_printf(yaml, "  %s: [", key);
    for (int axis = 0; extents[axis]; axis++) {
        g_string_append(yaml, axis ? ", " : "");
        append_quoted(yaml, extents[axis]);
    }
    g_string_append(yaml, launched ? "]  # as the file launches it\n" : "]  # guess\n");
}

static void append_launch(GString *yaml, const Drafter *drafter, const Scan *scan, bool has_type)
{
    const LaunchSite *site = drafter->site;
    /* A grid of a fixed size suits other shapes only if the kernel strides over it. */
    bool adapts = matches(drafter->kernel->body, "(\\+=|(stride|step)\\w* =) [^;]*gridDim"),
         unused = false;
    g_auto(GStrv) grid = site ? launch_extents(site, 0, drafter->meanings, &adapts) : NULL;
    g_auto(GStrv) block = site ? launch_extents(site, 1, drafter->meanings, &adapts) : NULL;
    g_auto(GStrv) shared = site ? launch_extents(site, 2, drafter->meanings, &unused) : NULL;
    guint64 launched = 0;
    if (block)
        g_ascii_string_to_unsigned(block[0], 10, 1, G_MAXINT, &launched, NULL);
    g_auto(Geometry) geometry =
        geometry_guess(scan, drafter->kernel, drafter->meanings, drafter->output, (int)launched);
    append_entry(yaml, drafter, geometry.edge, has_type);

    Label edge = text_label("%d", geometry.edge);
    bool known = grid && block && adapts;
    append_extents(
        yaml, "block",
        known ? block : (char *[]){edge.text, geometry.rank == 1 ? NULL : edge.text, NULL}, known);
    append_extents(yaml, "grid",
                   known ? grid : (char *[]){geometry.grid[0], geometry.grid[1], NULL}, known);
    if (!strstr(drafter->kernel->body, " extern __shared__ "))
        return;
    if (known && shared)
        g_string_append_printf(yaml, "  shared: %s  # as the file launches it\n", shared[0]);
    else
        g_string_append_printf(yaml, "  shared: %d  # guess: bytes of dynamic shared memory\n",
                               8 * geometry.edge * (geometry.rank == 1 ? 1 : geometry.edge));
}

static void append_arguments(GString *yaml, const Drafter *drafter)
{
    g_string_append(yaml, "  args: [");
    for (guint i = 0; i < drafter->count; i++) {
        const char *argument = g_hash_table_lookup(drafter->meanings, drafter->parameters[i].name);
        g_string_append(yaml, i ? ", " : "");
        if (g_str_equal(argument, "[]"))
            g_string_append(yaml, argument);
        else
            append_quoted(yaml, argument);
    }
    g_string_append(yaml, drafter->guessed ? "]  # guess: for " : "]");
    for (guint i = 0; drafter->guessed && i < drafter->count; i++)
        g_string_append_printf(yaml, "%s%s", i ? ", " : "", drafter->parameters[i].name);
    g_string_append_c(yaml, '\n');
}

static void append_reference(GString *yaml, const Drafter *drafter, const char *source)
{
    g_autoptr(GString) signature = g_string_new(NULL);
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (guint i = 0; i < drafter->count; i++) {
        const Variable *parameter = &drafter->parameters[i];
        g_string_append_printf(signature, "%s%s%s %s%s", i ? ", " : "",
                               parameter->constant && parameter->pointer ? "const " : "",
                               is_integer(parameter) ? parameter->type : "double",
                               parameter->pointer ? "*" : "", parameter->name);
        g_string_append_printf(arguments, "%s%s", i ? ", " : "",
                               (char *)g_hash_table_lookup(drafter->meanings, parameter->name));
    }
    g_string_append_printf(
        yaml,
        "\n# Still to write: the right answer, as plain loops in one thread.\n"
        "#   __global__ void reference(%s)\n"
        "# Or use `reference: {command: [python3, reference.py]}`, or draft again with --op.\n"
        "reference:\n  source: ",
        signature->str);
    append_quoted(yaml, source);
    g_string_append_printf(yaml, "\n  entry: reference\n  block: [1]\n  grid: [1]\n  args: [%s]\n",
                           arguments->str);
}

static void append_section(GString *yaml, const char *name, const GString *lines)
{
    if (lines->len)
        g_string_append_printf(yaml, "%s:\n%s", name, lines->str);
}

static char *draft(const Scan *scan, const Declaration *kernel, const char *source,
                   const char *operation, bool guessed, Error **error)
{
    g_autoptr(Problem) problem = operation ? resolve_operation(operation, error) : NULL;
    if (operation && !problem)
        return NULL;
    g_autoptr(GHashTable) meanings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GString) params = g_string_new(NULL);
    g_autoptr(GString) inputs = g_string_new(NULL);
    g_autoptr(GString) outputs = g_string_new(NULL);
    g_autoptr(LaunchSite) site = launch_find(scan, kernel);
    g_autofree Variable *parameters = instantiate(kernel, site);
    Drafter drafter = {kernel,  parameters,  kernel->parameters->len, meanings, params, inputs,
                       outputs, .site = site};
    if (!problem)
        draft_alone(&drafter);
    if (problem && !draft_extension(&drafter, problem, error)) {
        error_prefix(error, "%s does not fit %s: ", operation, kernel->name);
        error_advise(error, "see its tensors in hiplens-ops(7), or leave out --op");
        return NULL;
    }

    GString *yaml = g_string_new(
        "# A draft: check each line that is marked as a guess. See hiplens-config(5).\n");
    if (operation) {
        g_string_append(yaml, "extends: ");
        append_quoted(yaml, operation);
        g_string_append(yaml, guessed ? "  # guess: from the kernel's name\n" : "\n");
    }
    append_section(yaml, "params", params);
    append_section(yaml, "inputs", inputs);
    append_section(yaml, "outputs", outputs);
    g_string_append(yaml, "kernel:\n  source: ");
    append_quoted(yaml, source);
    g_string_append_c(yaml, '\n');
    append_launch(yaml, &drafter, scan, problem && problem_param(problem, "type"));
    append_arguments(yaml, &drafter);
    if (!operation)
        append_reference(yaml, &drafter, source);
    return g_string_free(yaml, FALSE);
}

char *draft_config(const Scan *scan, const Declaration *kernel, const char *source,
                   const char *operation, Error **error)
{
    static const char *const hints[][2] = {
        {"gemm|mat_?mul|matrix_?mul", "matmul"},
        {"softmax", "softmax"},
        {"rms_?norm", "rms_norm"},
        {"layer_?norm", "layer_norm"},
        {"transpose", "transpose"},
        {"(^|_|vec|vector)add", "binary"},
    };
    for (size_t i = 0; !operation && i < G_N_ELEMENTS(hints); i++) {
        char *yaml = matches(kernel->name, hints[i][0])
                         ? draft(scan, kernel, source, hints[i][1], true, NULL)
                         : NULL;
        if (yaml)
            return yaml;
    }
    return draft(scan, kernel, source, operation, false, error);
}
