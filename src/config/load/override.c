#include "config/load/override.h"

#include "config/expr/parse.h"
#include "config/yaml/limits.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const Node *root;
    const Node *key;
    GPtrArray *path;
    int written;
    GArray *overrides;
    Error **error;
} Walk;

static bool has(const Node *root, const char *section, const char *name)
{
    return node_find(node_get(root, section), name) >= 0;
}

static void list_names(const Node *map, GPtrArray *names)
{
    for (int i = 0; i < node_count(map); i++)
        g_ptr_array_add(names, (char *)map->keys[i]->text);
}

static bool fail_name(const Walk *walk, const Node *key, const char *what, const char *name,
                      const Node *map)
{
    g_autofree const char **known = node_keys(map);
    return node_fail_unknown(key, what, name, known, walk->error);
}

static bool fail_first_part(const Walk *walk, const char *name, bool alone)
{
    if (has(walk->root, "let", name)) {
        error_set(walk->error, NO_LOCATION, "'%s' is derived under 'let', so it cannot be set",
                  name);
        error_advise(walk->error, "set the params that it is computed from");
        return node_blame(walk->key, 0, walk->error);
    }
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    if (alone) {
        list_names(node_get(walk->root, "params"), known);
        g_ptr_array_add(known, "seed");
        g_ptr_array_add(known, "dynamicity");
    } else {
        list_names(node_get(walk->root, "inputs"), known);
        list_names(node_get(walk->root, "outputs"), known);
        schema_list_keys(IN_CONFIG, known);
    }
    g_ptr_array_add(known, NULL);
    node_fail_unknown(walk->key, alone ? "param or key" : "tensor or key", name,
                      (const char **)known->pdata, walk->error);
    if (schema_key(IN_KERNEL, name))
        error_advise(walk->error, "did you mean 'kernel.%s'?", name);
    return false;
}

/* Checks the next component of a dotted key against the schema, and finds its form. */
static bool check_part(const Walk *walk, const Node *key, const char *name, Form form, Form *inner)
{
    static const char *const fixed[] = {"version", "name", "description", "extends", "cases",
                                        "sweep",   "let",  "device",      NULL};
    if (form.section && !form.names && g_strv_contains(fixed, name))
        return node_fail(key, walk->error, "'%s' cannot be set for one case", name);
    if (form.kind == FORM_PARAM && form.names && !has(walk->root, "params", name))
        return fail_name(walk, key, "param", name, node_get(walk->root, "params"));
    if (walk->path->len > LIMIT_NESTING)
        return node_fail(key, walk->error, "nested deeper than the limit of %d", LIMIT_NESTING);
    if (!form.section && !form.names && !schema_child(form, name, inner))
        return node_fail(key, walk->error, "'%s' has no part '%.200s'; set its whole value instead",
                         (char *)walk->path->pdata[walk->path->len - 1], name);
    const Node *nothing = node_scalar(walk->arena, "", key);
    bool valid = schema_child(form, name, inner);
    if (valid && !form.names)
        return true;
    return schema_validate(node_with(walk->arena, NULL, name, nothing), form, walk->error) &&
           (valid || node_fail(key, walk->error, "unknown key '%.200s'", name));
}

static bool is_leaf(const Node *value, Form form)
{
    return !node_is_map(value) || !value->count || schema_replaces_parent(value, form) ||
           !(form.names || form.kind == FORM_MAPPING);
}

static bool add_leaves(Walk *walk, const Node *value, Form form)
{
    if (is_leaf(value, form)) {
        const char **path = ARENA_NEW(walk->arena, const char *, walk->path->len + 1);
        memcpy(path, walk->path->pdata, walk->path->len * sizeof *path);
        Override override = {
            .path = path, .written = walk->written, .key = walk->key, .value = value, .form = form};
        g_array_append_val(walk->overrides, override);
        return true;
    }
    for (int i = 0; i < value->count; i++) {
        Form inner;
        if (!check_part(walk, value->keys[i], value->keys[i]->text, form, &inner))
            return false;
        g_ptr_array_add(walk->path, (char *)value->keys[i]->text);
        if (!add_leaves(walk, value->items[i], inner))
            return false;
        g_ptr_array_set_size(walk->path, (int)walk->path->len - 1);
    }
    return true;
}

/* `section` is the top-level key that the user left out (`params` for m=64), or NULL. */
static bool add_path(Walk *walk, const char *section, char **parts, const Node *value)
{
    g_ptr_array_set_size(walk->path, 0);
    Form form = FORM_OF_CONFIG;
    for (int i = section ? -1 : 0; i < 0 || parts[i]; i++) {
        const char *name = i < 0 ? section : parts[i];
        if (!check_part(walk, walk->key, name, form, &form))
            return false;
        g_ptr_array_add(walk->path, (char *)name);
    }
    walk->written = (int)walk->path->len;
    if (walk->written == 1 && form.section == IN_KERNEL && !node_is_map(value)) {
        error_set(walk->error, NO_LOCATION, "'%s' takes a mapping", parts[0]);
        error_advise(walk->error, "choose a kernel with --kernel NAME, or default_kernel");
        return node_blame(value, 0, walk->error);
    }
    return schema_validate(value, form, walk->error) && add_leaves(walk, value, form);
}

/* For a tensor that is both an input and an output, a generator applies to the input only. On the
 * output it would replace the poison that the output starts with. */
static bool add_tensor(Walk *walk, char **parts, const Node *value)
{
    bool is_input = has(walk->root, "inputs", parts[0]);
    bool is_output = has(walk->root, "outputs", parts[0]);
    if (is_input && is_output && parts[1]) {
        is_input = schema_key(IN_INPUT, parts[1]);
        is_output = strcmp(parts[1], "generator") != 0;
    }
    return (!is_input || add_path(walk, "inputs", parts, value)) &&
           (!is_output || add_path(walk, "outputs", parts, value));
}

bool override_parse(Arena *arena, const Node *root, const Node *key, const Node *value,
                    GArray *overrides, Error **error)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    Walk walk = {.arena = arena,
                 .root = root,
                 .key = key,
                 .path = path,
                 .written = 0,
                 .overrides = overrides,
                 .error = error};
    char **parts =
        arena_own(arena, g_strsplit(key->text, ".", LIMIT_NESTING + 2), (GDestroyNotify)g_strfreev);
    if (!parts[0])
        return node_fail(key, error, "the key is empty");
    bool is_key = schema_key(IN_CONFIG, parts[0]);
    if (has(root, "params", parts[0]) && !(is_key && parts[1]))
        return add_path(&walk, "params", parts, value);
    if (is_key)
        return add_path(&walk, NULL, parts, value);
    if (!has(root, "inputs", parts[0]) && !has(root, "outputs", parts[0]))
        return fail_first_part(&walk, parts[0], !parts[1]);
    if (parts[1] || node_is_map(value))
        return add_tensor(&walk, parts, value);
    error_set(error, NO_LOCATION, "'%s' is a tensor, not a param", parts[0]);
    error_advise(error, "set one of its keys, such as %s.generator", parts[0]);
    return node_blame(key, 0, error);
}

const Node *override_nest(Arena *arena, const char *const *path, const Node *value)
{
    if (!*path)
        return value;
    Node *map = node_with(arena, NULL, *path, override_nest(arena, path + 1, value));
    map->dotted = true;
    return map;
}

const Node *override_value(Arena *arena, const Node *root, const Override *override)
{
    const Node *value = override->value;
    if (override->form.kind != FORM_PARAM || override->form.names || value->kind != NODE_SCALAR)
        return value;
    const Node *old = node_get(node_get(root, "params"), override->path[1]);
    old = node_is_map(old) ? node_get(old, "value") : old;
    if (!old || !old->quoted || !expression_is_name(old->text) || format_find(old->text) ||
        has(root, "params", old->text) || has(root, "let", old->text) || node_is_null(value))
        return value;
    Node *word = node_copy(arena, value, 0);
    word->quoted = true;
    return word;
}

const Node *override_apply(Arena *arena, const Node *root, const Override *override)
{
    const Node *change =
        override_nest(arena, override->path, override_value(arena, root, override));
    return schema_merge(arena, root, change, FORM_OF_CONFIG);
}

bool override_covers(const Override *first, const Override *second)
{
    for (int i = 0; first->path[i]; i++)
        if (!second->path[i] || strcmp(first->path[i], second->path[i]) != 0)
            return false;
    return true;
}

char *override_key(const Node *root, const char *const *path)
{
    bool shortens = false;
    if (path[1] && !schema_key(IN_CONFIG, path[1])) {
        bool in_both = has(root, "inputs", path[1]) && has(root, "outputs", path[1]);
        bool is_tensor = !strcmp(path[0], "inputs") || !strcmp(path[0], "outputs");
        shortens = !strcmp(path[0], "params") ||
                   (is_tensor && path[2] &&
                    !(in_both && !strcmp(path[0], "outputs") && !strcmp(path[2], "generator")));
    }
    return g_strjoinv(".", (char **)path + shortens);
}
