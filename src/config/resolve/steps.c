/* A kernel's or a reference's steps, unrolled into launches and fills over shared sources. */
#include "config/resolve/steps.h"

#include "base/paths.h"
#include "config/resolve/params.h"
#include "config/resolve/project_options.h"
#include "config/resolve/tensors.h"
#include "config/resolve/triton_arguments.h"
#include "config/yaml/limits.h"

#include <math.h>
#include <string.h>

typedef struct {
    Source source;
    GPtrArray *entries;
    GPtrArray *symbols;
    GPtrArray *fields;
} Build;

typedef struct {
    Resolver *resolver;
    Error **error;
    bool is_reference;
    GArray *builds;
    GHashTable *build_keys; /* from how a source is built to its position, plus 1 */
    GHashTable *lookups;    /* for project_options_apply */
    GArray *step_specs;
    int steps;
} Walk;

static const char *const *finish(GPtrArray *words)
{
    g_ptr_array_add(words, NULL);
    return (const char *const *)words->pdata;
}

/* Whether a define's text is a hiplens expression (4, n / 2) and not C to pass through (float,
 * 1u). */
static bool is_ours(const Scope *scope, const Expression *expression, bool *has_names)
{
    if (expression->kind == EXPRESSION_NAME) {
        *has_names = true;
        return scope_find(scope, expression->name) ||
               !g_ascii_strcasecmp(expression->name, "true") ||
               !g_ascii_strcasecmp(expression->name, "false");
    }
    if (expression->kind == EXPRESSION_CALL && expression->count == 1 &&
        expression->parts[0]->kind == EXPRESSION_NAME && format_find(expression->parts[0]->name))
        return true;
    for (int i = 0; i < expression->count; i++)
        if (is_ours(scope, expression->parts[i], has_names))
            return true;
    return false;
}

static const char *define_text(Scope *scope, const Node *node, Spelling spelling)
{
    if (node->text && !*node->text)
        return node->quoted ? "" : "1";
    if (node->text) {
        const Expression *parsed =
            strstr(node->text, "${")
                ? NULL
                : expression_parse(scope->evaluation->arena, node, 0, NULL, NULL);
        bool has_names = false;
        if (!parsed || (!is_ours(scope, parsed, &has_names) && has_names))
            return evaluate_template(scope, node, spelling);
    }
    Value value;
    return evaluate_node(scope, node, &value) ? evaluate_spell(scope, &value, spelling) : NULL;
}

static bool list_defines(Walk *walk, Scope *scope, const Node *nodes, SourceKind kind,
                         GPtrArray *defines)
{
    for (int i = 0; i < node_count(nodes); i++) {
        if (node_is_null(nodes->items[i]) && *nodes->items[i]->text)
            continue;
        const char *text =
            define_text(scope, nodes->items[i], kind == SOURCE_TRITON ? SPELL_PLAIN : SPELL_DEFINE);
        if (!text)
            return false;
        g_ptr_array_add(defines,
                        arena_printf(walk->resolver->arena, "%s=%s", nodes->keys[i]->text, text));
    }
    if (!walk->is_reference && kind != SOURCE_TRITON)
        params_list_statics(walk->resolver, defines);
    return true;
}

/* A list has one word an item; a lone scalar is split as a shell would. */
static bool list_words(Scope *scope, const Node *node, GPtrArray *words)
{
    const Node *item;
    for (int i = 0; (item = node_item(node, i)); i++) {
        const char *text = evaluate_template(scope, item, SPELL_PLAIN);
        if (!text)
            return false;
        if (node_is_list(node)) {
            g_ptr_array_add(words, (char *)text);
            continue;
        }
        char **split;
        if (!g_shell_parse_argv(text, NULL, &split, NULL))
            return node_fail(node, scope->evaluation->error,
                             "this is empty or has an unclosed quote; write its words as a list");
        arena_own(scope->evaluation->arena, split, (GDestroyNotify)g_strfreev);
        for (; *split; split++)
            g_ptr_array_add(words, *split);
    }
    return true;
}

static bool list_includes(Scope *scope, const Node *node, GPtrArray *includes)
{
    for (int i = 0; node_item(node, i); i++) {
        const char *path = evaluate_path(scope, node_item(node, i), G_FILE_TEST_IS_DIR);
        if (!path)
            return false;
        g_ptr_array_add(includes, (char *)path);
    }
    return true;
}

static bool list_types(Scope *scope, const Node *node, GPtrArray *types)
{
    if (!list_words(scope, node, types))
        return false;
    for (guint i = 0; i < types->len; i++) {
        const char *type = types->pdata[i];
        g_autofree char *name = g_strstrip(g_strndup(type, strcspn(type, "*")));
        if (!g_str_equal(name, strchr(type, '*') ? "void" : "bool") &&
            !format_parse(name, node->location, scope->evaluation->error))
            return error_advise(scope->evaluation->error,
                                "a type is a format, bool, or a pointer such as f32* or void*");
    }
    return true;
}

static const Node *entry_of(const Node *launch)
{
    return node_get(launch, node_get(launch, "launcher") ? "launcher" : "entry");
}

static SourceKind kind_of(const Node *launch)
{
    if (node_get(launch, "object"))
        return SOURCE_OBJECT;
    const Node *source = node_get(launch, "source");
    if (source && source->text && g_str_has_suffix(source->text, ".py"))
        return SOURCE_TRITON;
    return node_get(launch, "launcher") ? SOURCE_LAUNCHERS : SOURCE_KERNELS;
}

static bool read_compiler(Scope *scope, const Node *node, Source *source)
{
    static const char *const names[] = {
        [COMPILER_AUTO] = "auto", [COMPILER_RTC] = "rtc", [COMPILER_FULL] = "full", NULL};
    const char *name = node ? evaluate_template(scope, node, SPELL_PLAIN) : names[COMPILER_AUTO];
    if (!name)
        return false;
    Error **error = scope->evaluation->error;
    int choice = 0;
    while (names[choice] && !g_str_equal(names[choice], name))
        choice++;
    if (!names[choice]) {
        error_set(error, NO_LOCATION, "unknown compiler '%.200s'", name);
        error_suggest(error, name, names);
        return node_blame(node, 0, error);
    }
    source->compiler = (CompilerChoice)choice;
    if (source->compiler != COMPILER_RTC || source->kind != SOURCE_LAUNCHERS)
        return true;
    error_set(error, NO_LOCATION,
              "a run-time compiler cannot build a launcher, which is host code");
    error_advise(error, "write compiler: full, or remove the key");
    return node_blame(node, 0, error);
}

/* The index of the Build with this launch's file and options, which is added if it is new; -1 on
 * failure. */
static int find_build(Walk *walk, Scope *scope, const Node *launch, const char *entry,
                      const Value *arguments)
{
    Arena *arena = walk->resolver->arena;
    GPtrArray *includes = arena_pointers(arena), *defines = arena_pointers(arena);
    GPtrArray *flags = arena_pointers(arena), *types = arena_pointers(arena);
    const Node *object = node_get(launch, "object");
    const char *path =
        evaluate_path(scope, object ? object : node_get(launch, "source"), G_FILE_TEST_IS_REGULAR);
    if (!path || !list_includes(scope, node_get(launch, "include"), includes) ||
        !list_defines(walk, scope, node_get(launch, "defines"), kind_of(launch), defines) ||
        !list_words(scope, node_get(launch, "flags"), flags) ||
        !list_types(scope, node_get(launch, "types"), types))
        return -1;
    bool is_triton = kind_of(launch) == SOURCE_TRITON;
    if (is_triton &&
        !triton_arguments_describe(walk->resolver, arguments, walk->is_reference, types))
        return -1;
    Build build = {.source = {.path = path,
                              .includes = finish(includes),
                              .defines = finish(defines),
                              .flags = finish(flags),
                              .location = entry_of(launch)->location,
                              .kind = kind_of(launch),
                              .engine = walk->is_reference ? ENGINE_AUTO : walk->resolver->engine,
                              .types = finish(types)}};
    if (!read_compiler(scope, node_get(launch, "compiler"), &build.source) ||
        !project_options_apply(scope, launch, walk->lookups, &build.source))
        return -1;
    GString *key = g_string_new(path);
    g_string_append_printf(key, "\n%s\n", is_triton ? entry : "");
    g_string_append_c(key, (char)('0' + build.source.kind));
    g_string_append_c(key, (char)('0' + build.source.compiler));
    const char *const *lists[] = {build.source.includes, build.source.defines, build.source.flags,
                                  build.source.types};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *word = lists[i]; *word; word++)
            g_string_append_printf(key, "\n%zu%s", i, *word);
    char *text = arena_take(arena, g_string_free(key, FALSE));
    if (!g_hash_table_contains(walk->build_keys, text)) {
        build.entries = arena_pointers(arena);
        build.symbols = arena_pointers(arena);
        build.fields = arena_pointers(arena);
        g_array_append_val(walk->builds, build);
        g_hash_table_insert(walk->build_keys, text, GUINT_TO_POINTER(walk->builds->len));
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(walk->build_keys, text)) - 1;
}

static bool require_keys(Walk *walk, const Node *step, const Node *launch)
{
    /* Each row has a required key, an example value, and another key that can be given instead. */
    static const char *const examples[][3] = {{"source", "my.hip", "object"},
                                              {"entry", "my_kernel", "launcher"},
                                              {"block", "[256]", "launcher"},
                                              {"grid", "[ceil(n / 256)]", "launcher"}};
    if (node_get(launch, "object") && node_get(launch, "launcher"))
        return node_fail(step, walk->error, "a launcher needs a source, not an object");
    bool is_triton = kind_of(launch) == SOURCE_TRITON;
    if (is_triton && !triton_arguments_check_keys(launch, walk->error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        if (node_get(launch, examples[i][0]) || node_get(launch, examples[i][2]) ||
            (is_triton && g_str_equal(examples[i][0], "block")))
            continue;
        error_set(walk->error, NO_LOCATION, "this launch has no '%s'", examples[i][0]);
        error_advise(walk->error, "add it, as in %s: %s%s", examples[i][0], examples[i][1],
                     i > 0 ? "; a launch that names its source inherits no other key" : "");
        return node_blame(step, 0, walk->error);
    }
    return true;
}

static void list_fields(const Value *value, GPtrArray *fields)
{
    for (int64_t i = 0; value->kind == VALUE_LIST && i < value->list.count; i++) {
        const char *name = value->list.names ? value->list.names[i] : NULL;
        if (name && !g_ptr_array_find_with_equal_func(fields, name, g_str_equal, NULL))
            g_ptr_array_add(fields, (char *)name);
        list_fields(&value->list.items[i], fields);
    }
}

static bool add_launch(Walk *walk, Scope *scope, const Node *step, const Node *launch)
{
    const Node *arguments = node_get(launch, "args");
    StepSpec step_spec = {.kind = STEP_SPEC_LAUNCH,
                          .location = (arguments ? arguments : step)->location,
                          .grid = {1, 1, 1},
                          .block = {1, 1, 1},
                          .arguments = LIST(NULL, 0)};
    if (!require_keys(walk, step, launch))
        return false;
    int axes;
    const Node *block = node_get(launch, "block"), *grid = node_get(launch, "grid");
    const char *entry = evaluate_template(scope, entry_of(launch), SPELL_CODE);
    if (!entry || (block && !evaluate_integers(scope, block, 1, 3, step_spec.block, &axes)) ||
        (grid && !evaluate_integers(scope, grid, 0, 3, step_spec.grid, &axes)) ||
        !evaluate_integer(scope, node_get(launch, "shared"), 0, &step_spec.shared) ||
        (arguments && !evaluate_argument(scope, arguments, &step_spec.arguments)))
        return false;
    if (step_spec.arguments.kind != VALUE_LIST || step_spec.arguments.list.names)
        step_spec.arguments =
            LIST(arena_copy(walk->resolver->arena, &step_spec.arguments, sizeof(Value)), 1);
    step_spec.source = find_build(walk, scope, launch, entry, &step_spec.arguments);
    if (step_spec.source < 0)
        return false;
    const Build *build = &g_array_index(walk->builds, Build, step_spec.source);
    if (build->source.kind == SOURCE_TRITON)
        step_spec.block[0] = triton_arguments_threads(&build->source, walk->resolver->problem.wave);
    list_fields(&step_spec.arguments, build->fields);
    GPtrArray *entries = build->entries;
    guint index = entries->len;
    if (!g_ptr_array_find_with_equal_func(entries, entry, g_str_equal, &index))
        g_ptr_array_add(entries, (char *)entry);
    step_spec.entry = (int)index;
    /* An empty tensor gives an empty grid, which a GPU rejects. So that launch is dropped. */
    if (step_spec.grid[0] && step_spec.grid[1] && step_spec.grid[2])
        g_array_append_val(walk->step_specs, step_spec);
    return true;
}

static bool add_fill(Walk *walk, Scope *scope, const Node *step)
{
    const Node *fill = node_get(step, "fill");
    StepSpec step_spec = {.kind = STEP_SPEC_FILL, .location = fill->location};
    Value tensor;
    if (!evaluate_node(scope, fill, &tensor) ||
        !evaluate_real(scope, node_get(step, "value"), -INFINITY, &step_spec.value))
        return false;
    if (tensor.kind != VALUE_TENSOR || tensor.tensor.offset || tensor.tensor.magnitude)
        return value_type_error(&tensor, "a whole tensor", walk->error) ||
               node_blame(fill, 0, walk->error);
    step_spec.tensor = tensor.tensor.name;
    g_array_append_val(walk->step_specs, step_spec);
    return true;
}

/* A step inherits the launch keys of the kernel or step that contains it. */
static const Node *inherit(Arena *arena, const Node *outer, const Node *step)
{
    static const char *const keys[] = {"source",  "entry",   "launcher", "object",          "types",
                                       "include", "defines", "flags",    "block",           "grid",
                                       "shared",  "args",    "compiler", "compile_commands"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const Node *own = node_get(step, keys[i]);
        if (own)
            outer = node_with(arena, outer, keys[i],
                              schema_merge(arena, node_get(outer, keys[i]), own,
                                           schema_key(IN_STEP, keys[i])->form));
    }
    return outer;
}

static bool add_step(Walk *walk, Scope *scope, const Node *step, const Node *outer);

static bool add_body(Walk *walk, Scope *scope, const Node *step, const Node *launch)
{
    const Node *steps = node_get(step, "steps");
    if (node_is_map(steps)) {
        error_set(walk->error, NO_LOCATION, "there is no step at this position");
        error_advise(walk->error, "steps are a list, and are counted from 0");
        return node_blame(steps, 0, walk->error);
    }
    if (node_get(step, "fill"))
        return add_fill(walk, scope, step);
    if (!steps)
        return add_launch(walk, scope, step, launch);
    for (int i = 0; i < steps->count; i++)
        if (!add_step(walk, scope, steps->items[i], launch))
            return false;
    return true;
}

static bool add_step(Walk *walk, Scope *scope, const Node *step, const Node *outer)
{
    Arena *arena = walk->resolver->arena;
    const Node *launch = inherit(arena, outer, step), *loop = node_get(step, "for");
    const Expression *parsed = loop ? expression_parse_loop(arena, loop, walk->error) : NULL;
    Value turns = LIST(NULL, 1);
    if (loop && (!parsed || !evaluate_expression(scope, parsed, &turns)))
        return false;
    for (int64_t turn = 0; turn < turns.list.count; turn++) {
        if (++walk->steps > LIMIT_STEPS)
            return node_fail(step, walk->error, "this is past the limit of %s steps",
                             text_count(LIMIT_STEPS).text);
        Scope *inner = scope_nest(scope);
        if (loop)
            scope_define(inner, (Slot){.name = parsed->name, .value = turns.list.items[turn]});
        scope_define_lets(inner, node_get(step, "let"));
        bool wanted = true;
        if (!evaluate_boolean(inner, node_get(step, "when"), &wanted) ||
            (wanted && !add_body(walk, inner, step, launch)))
            return false;
    }
    return true;
}

/* `symbols` are in the first file that is launched. If that file is built with several sets of
 * options, each build gets them. */
static bool bind_symbols(Walk *walk, Scope *scope, const Node *symbols, KernelSpec *kernel_spec)
{
    GArray *bindings = arena_array(walk->resolver->arena, sizeof(Binding));
    const Build *builds = (const Build *)walk->builds->data;
    for (int i = 0; i < node_count(symbols); i++) {
        Binding binding;
        if (node_is_null(symbols->items[i]))
            continue;
        if (!evaluate_argument(scope, symbols->items[i], &binding.value))
            return false;
        for (binding.source = 0; binding.source < (int)walk->builds->len; binding.source++) {
            const Build *build = &builds[binding.source];
            if (strcmp(build->source.path, builds[0].source.path) != 0)
                continue;
            binding.symbol = (int)build->symbols->len;
            g_ptr_array_add(build->symbols, (char *)symbols->keys[i]->text);
            list_fields(&binding.value, build->fields);
            g_array_append_val(bindings, binding);
        }
    }
    kernel_spec->bindings = (const Binding *)bindings->data;
    kernel_spec->binding_count = (int)bindings->len;
    return true;
}

bool steps_resolve(Resolver *resolver, Scope *scope, const Node *node, bool is_reference,
                   KernelSpec *kernel_spec)
{
    Arena *arena = resolver->arena;
    kernel_spec->location = node->location;
    const Node *command = node_get(node, "command");
    if (command) {
        GPtrArray *words = arena_pointers(arena);
        if (!list_words(scope, command, words))
            return false;
        for (guint i = 0; i < words->len; i++)
            words->pdata[i] = arena_take(arena, paths_expand_home(words->pdata[i]));
        kernel_spec->command = finish(words);
        kernel_spec->folder = arena_take(arena, node_folder(command));
        return *kernel_spec->command ||
               node_fail(command, &resolver->error, "the command is empty");
    }
    g_autoptr(GArray) builds = g_array_new(FALSE, FALSE, sizeof(Build));
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) lookups = g_hash_table_new(g_str_hash, g_str_equal);
    Walk walk = {.resolver = resolver,
                 .error = &resolver->error,
                 .is_reference = is_reference,
                 .builds = builds,
                 .build_keys = keys,
                 .lookups = lookups,
                 .step_specs = arena_array(arena, sizeof(StepSpec))};
    if (!tensors_add_workspace(resolver, scope, node) ||
        !add_body(&walk, scope, node, inherit(arena, NULL, node)) ||
        !bind_symbols(&walk, scope, node_get(node, "symbols"), kernel_spec))
        return false;
    Source *sources = ARENA_NEW(arena, Source, builds->len);
    for (guint i = 0; i < builds->len; i++) {
        const Build *build = &g_array_index(builds, Build, i);
        sources[i] = build->source;
        sources[i].entries = finish(build->entries);
        sources[i].symbols = finish(build->symbols);
        sources[i].fields = finish(build->fields);
        if (!build->source.project.fallback)
            continue;
        Source *fallback = arena_copy(arena, build->source.project.fallback, sizeof *fallback);
        fallback->entries = sources[i].entries;
        fallback->symbols = sources[i].symbols;
        fallback->fields = sources[i].fields;
        sources[i].project.fallback = fallback;
    }
    kernel_spec->sources = sources;
    kernel_spec->source_count = (int)builds->len;
    kernel_spec->steps = (const StepSpec *)walk.step_specs->data;
    kernel_spec->step_count = (int)walk.step_specs->len;
    return true;
}
