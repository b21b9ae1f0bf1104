#include "config/edit/save.h"

#include "base/paths.h"
#include "config/edit/yaml_edit.h"
#include "config/load/sweep.h"
#include "config/resolve/fingerprint.h"
#include "config/resolve/params.h"
#include "config/resolve/project_options.h"
#include "config/resolve/resolver.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char advise_new_file[] = "save the case as a new file, or make the change by hand";

/* `path` as a file in `folder` should name it. */
static const char *path_from(Arena *arena, const char *folder, const char *path)
{
    size_t length = strlen(folder);
    bool inside = g_str_has_prefix(path, folder) && path[length] == '/';
    return arena_take(arena, g_strdup(inside ? path + length + 1 : path));
}

/* A copy of the value in which each path is relative to `folder`. */
static const Node *relocate(Arena *arena, const Node *value, Form form, const char *folder)
{
    Node *copy = node_copy(arena, value, 0);
    for (int i = 0; i < value->count; i++) {
        Form inner =
            form.kind == FORM_STEPS ? (Form){.kind = FORM_MAPPING, .section = IN_STEP} : form;
        if (node_is_map(value))
            schema_child(form, value->keys[i]->text, &inner);
        copy->items[i] = relocate(arena, value->items[i], inner, folder);
    }
    const char *prefix = form.kind == FORM_GENERATOR ? "file " : "";
    bool is_path = form.kind == FORM_PATH || form.kind == FORM_PATHS || *prefix;
    if (!is_path || !value->text || node_is_null(value) || !g_str_has_prefix(value->text, prefix))
        return copy;
    const char *written = value->text + strlen(prefix);
    if (g_str_has_prefix(written, "~/") ||
        (form.kind == FORM_PATH && project_options_is_switch(value)))
        return copy;
    g_autofree char *bare = *prefix ? generator_unquote(written) : g_strdup(written);
    g_autofree char *path = node_path(value, bare);
    copy->text = arena_printf(arena, "%s%s", prefix, path_from(arena, folder, path));
    return copy;
}

static bool has_path(const Node *node, const char *const *path)
{
    return node && (!*path || has_path(node_get(node, *path), path + 1));
}

/* The overrides that turn `base` into this case, including its choice of kernel. Paths are made
 * relative to `folder`. A `kernel.*` setting goes to the chosen entry of `kernels`, unless `base`
 * sets that key for all kernels. */
static GArray *list_edits(Arena *arena, const Resolver *resolver, const Node *base,
                          const GArray *overrides, const char *folder)
{
    GArray *edits = arena_array(arena, sizeof(Override));
    const Problem *problem = &resolver->problem;
    bool named = node_get(resolver->root, "kernels");
    for (guint i = 0; i < overrides->len; i++) {
        Override edit = g_array_index(overrides, Override, i);
        edit.value =
            relocate(arena, override_value(arena, resolver->root, &edit), edit.form, folder);
        if (named && !strcmp(edit.path[0], "kernel") && edit.path[1] &&
            !has_path(base, edit.path)) {
            guint length = g_strv_length((char **)edit.path);
            const char **path = ARENA_NEW(arena, const char *, length + 2);
            memcpy(path + 1, edit.path, length * sizeof *path);
            path[0] = "kernels";
            path[1] = problem->choices[problem->chosen].name;
            edit.path = path;
        }
        g_array_append_val(edits, edit);
    }
    static const char *const choice[] = {"default_kernel", NULL};
    if (named && case_kernel(problem->origin)) {
        Override edit = {.path = choice,
                         .value = node_scalar(arena, case_kernel(problem->origin), NULL)};
        g_array_append_val(edits, edit);
    }
    return edits;
}

/* Resolves the new text and compares it with the problem being saved. A file is written only if the
 * two are the same. */
static bool check_same(const Problem *wanted, const Target *target, Config *config, int64_t index,
                       Error **error)
{
    g_autoptr(Case) plain = case_new(config, index);
    g_autoptr(Case) saved = case_with_kernel(plain, case_kernel(wanted->origin));
    g_autoptr(Problem) problem = problem_resolve(saved, target, NULL);
    g_autofree char *got = problem ? fingerprint_problem(problem) : NULL;
    g_autofree char *want = fingerprint_problem(wanted);
    if (!g_strcmp0(got, want))
        return true;
    error_set(error, (SourceLocation){.file = config_path(config)},
              "the edited file would not load as this same case");
    return error_advise(error, "%s", advise_new_file);
}

static bool write_file(const char *path, const char *bytes, size_t size, int mode, Error **error)
{
    g_autoptr(GError) failure = NULL;
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    if (g_file_set_contents_full(path, bytes, (gssize)size, flags, mode, &failure))
        return true;
    error_set(error, (SourceLocation){.file = g_intern_string(path)}, "not saved: %s",
              failure->message);
    return error_advise(error,
                        "the file is unchanged; free some disk space, or save somewhere else");
}

/* Writes one edit into the text. If the case already overrides that key, the edit replaces the
 * override. If the config has other cases, which must not change, the edit joins this case's
 * overrides. Otherwise it goes at the top level. */
static char *splice_edit(Arena *arena, const Config *config, int64_t index, const Override *edit)
{
    const YamlFile *file = config->file;
    static const char *const here[] = {NULL};
    const Node *item = NULL;
    for (int axis = config->axis_count - 1; axis >= 0; axis--) {
        const Variant *variant = &config->axes[axis].variants[sweep_pick(config, index, axis)];
        for (guint i = variant->overrides->len; i-- > 0;) {
            const Override *own = &g_array_index(variant->overrides, Override, i);
            /* An override that came through a YAML merge key (<<) is shared with another case. */
            bool borrowed = !config->axes[axis].key && (own->value->start < variant->node->start ||
                                                        own->value->end > variant->node->end);
            if (!borrowed && override_covers(own, edit) && override_covers(edit, own))
                return own->value->location.file == file->path && own->value->end
                           ? yaml_edit_set(arena, file, own->value, here, edit->value)
                           : NULL;
        }
        if (!config->axes[axis].key && config->axes[axis].count > 1)
            item = variant->node;
    }
    if (item && yaml_edit_reaches(file, item)) {
        g_autofree char *key = override_key(config->root, edit->path);
        return yaml_edit_set(arena, file, item, (const char *[]){key, NULL}, edit->value);
    }
    const Node *param = edit->form.kind == FORM_PARAM && !edit->form.names
                            ? node_get(node_get(config->own, "params"), edit->path[1])
                            : NULL;
    const char *long_form[] = {"params", edit->path[1], "value", NULL};
    return yaml_edit_set(arena, file, config->own, node_is_map(param) ? long_form : edit->path,
                         edit->value);
}

static Config *parse_document(const char *path, const char *text, int document, Error **error)
{
    g_autoptr(GPtrArray) configs = text ? config_parse(path, text, strlen(text), NULL) : NULL;
    if (configs && document < (int)configs->len)
        return config_ref(configs->pdata[document]);
    error_set(error, (SourceLocation){.file = g_intern_string(path)},
              "one of the edits cannot be written into this file");
    error_advise(error, "%s", advise_new_file);
    return NULL;
}

static bool check_untouched(Arena *arena, const Config *config, Error **error)
{
    const YamlFile *file = config->file;
    if (config->builtin_name || access(file->path, W_OK) != 0) {
        error_set(error, (SourceLocation){.file = file->path}, "this file is %s",
                  config->builtin_name ? "shipped with hiplens" : "gone or read-only");
        return error_advise(error, "save the case as a new file");
    }
    size_t size;
    const char *bytes = reader_bytes(arena, file->path, &size, error);
    if (bytes && size == file->size && !memcmp(bytes, file->bytes, size))
        return true;
    error_set(error, (SourceLocation){.file = file->path},
              "the file has changed since it was read");
    return error_advise(error, "reload it, or save the case as a new file");
}

/* Replaces the file's text, keeping its encoding, byte order mark and permissions. A symbolic link
 * is followed. */
static bool rewrite(const YamlFile *file, const char *text, Error **error)
{
    gsize size;
    g_autofree char *encoded = g_convert(text, -1, file->encoding, "UTF-8", NULL, &size, NULL);
    g_autoptr(GString) bytes = g_string_new_len(file->bytes, (gssize)file->mark_size);
    g_string_append_len(bytes, encoded, (gssize)size);
    g_autofree char *target = realpath(file->path, NULL);
    GStatBuf status = {.st_mode = 0666};
    g_stat(file->path, &status);
    int mode = (int)(status.st_mode & 0777);
    if (!write_file(target ? target : file->path, bytes->str, bytes->len, mode, error))
        return false;
    g_chmod(file->path, mode);
    return true;
}

/* An edit may have removed the last use of a param. Such a param is rewritten as {value: ...}, so
 * that loading does not report it as a misspelling. */
static Config *declare_unused(Arena *arena, Config *config, Error **error)
{
    while (config && config->unused) {
        const char *path[] = {"params", config->unused->text, NULL};
        const Node *value = node_get(node_get(config->root, "params"), path[1]);
        g_autofree char *text = yaml_edit_set(arena, config->file, config->own, path,
                                              node_with(arena, NULL, "value", value));
        g_autoptr(Config) before = config;
        config = parse_document(before->file->path, value ? text : NULL, before->document, error);
    }
    return config;
}

bool save_in_place(const Case *selected, const Target *target, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Config *original = case_config(selected);
    g_autoptr(Problem) problem = problem_resolve((Case *)selected, target, error);
    if (!problem || !check_untouched(arena, original, error))
        return false;
    const Resolver *resolver = (const Resolver *)problem;
    const char *folder = arena_take(arena, g_path_get_dirname(original->file->path));
    g_autoptr(Case) plain = case_new(case_config(selected), case_index(selected));
    GArray *edits =
        list_edits(arena, resolver, case_tree(arena, plain, NULL, NULL), resolver->changes, folder);
    g_autoptr(Config) config = config_ref(case_config(selected));
    for (guint i = 0; config && i < edits->len; i++) {
        g_autofree char *text =
            splice_edit(arena, config, case_index(selected), &g_array_index(edits, Override, i));
        config_unref(config);
        config = parse_document(original->file->path, text, original->document, error);
    }
    config = declare_unused(arena, config, error);
    return config && check_same(problem, target, config, case_index(selected), error) &&
           rewrite(original->file, config->file->text, error);
}

/* The value that `edit` replaces in the tree, as a setting would give it. */
static char *replaced_text(Arena *arena, const Node *node, const Override *edit, const char *folder)
{
    for (const char *const *part = edit->path; *part; part++)
        node = node_get(node, *part);
    if (edit->form.kind == FORM_PARAM && !edit->form.names)
        node = params_value_node(node);
    return node ? node_text(relocate(arena, node, edit->form, folder), false) : g_strdup("null");
}

Case *save_carry_over(const Case *other, const Case *saved, const Target *target)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Problem) problem = problem_resolve((Case *)saved, target, NULL);
    g_autoptr(Case) plain = case_new(case_config(saved), case_index(saved));
    Case *carried = case_with_kernel(plain, case_kernel(other));
    const Node *before = case_tree(arena, plain, NULL, NULL);
    const char *folder = arena_take(arena, g_get_current_dir());
    const Resolver *resolver = (const Resolver *)problem;
    GArray *edits = problem ? list_edits(arena, resolver, before, resolver->changes, folder) : NULL;
    for (guint i = 0; edits && i < edits->len; i++) {
        const Override *edit = &g_array_index(edits, Override, i);
        if (edit->key ? case_setting_value(other, edit->key->text) : case_kernel(other))
            continue;
        g_autofree char *key = override_key(before, edit->path);
        g_autofree char *value = replaced_text(arena, before, edit, folder);
        g_autoptr(Case) previous = carried;
        carried = case_with(previous, key, value);
    }
    for (int i = 0; i < case_setting_count(other); i++) {
        Setting setting = case_setting(other, i);
        if (!g_strcmp0(setting.value, case_setting_value(saved, setting.key)))
            continue;
        g_autoptr(Case) previous = carried;
        carried = case_with(previous, setting.key, setting.value);
    }
    return carried;
}

static const Node *parent_name(Arena *arena, const Config *config, const char *folder)
{
    const char *name =
        config->builtin_name ? config->builtin_name : path_from(arena, folder, config->file->path);
    if (config->file->documents->len > 1)
        name = arena_printf(arena, "%s#%s", name, config->name);
    return node_scalar(arena, name, NULL);
}

/* Writes the top two levels as block mappings, and deeper levels in flow style. */
static char *write_document(const Node *root)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < root->count; i++) {
        const Node *section = root->items[i];
        bool block = node_is_map(section) && section->count;
        g_autofree char *value = block ? NULL : node_text(section, false);
        g_string_append_printf(text, "%s:%s%s\n", root->keys[i]->text, block ? "" : " ",
                               block ? "" : value);
        for (int j = 0; block && j < section->count; j++) {
            g_autofree char *key = node_text(section->keys[j], false);
            g_autofree char *item = node_text(section->items[j], false);
            g_string_append_printf(text, "  %s: %s\n", key, item);
        }
    }
    return g_string_free(text, FALSE);
}

bool save_as(const Case *selected, const Target *target, const char *path, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *absolute = arena_take(arena, paths_absolute(path, NULL));
    if (g_file_test(absolute, G_FILE_TEST_EXISTS)) {
        error_set(error, (SourceLocation){.file = g_intern_string(absolute)},
                  "this file exists already");
        return error_advise(error, "choose another name");
    }
    g_autoptr(Problem) problem = problem_resolve((Case *)selected, target, error);
    if (!problem)
        return false;
    const Resolver *resolver = (const Resolver *)problem;
    const Config *config = case_config(selected);
    GArray *overrides = arena_array(arena, sizeof(Override));
    for (int axis = 0; axis < config->axis_count; axis++) {
        const GArray *own =
            config->axes[axis].variants[sweep_pick(config, case_index(selected), axis)].overrides;
        g_array_append_vals(overrides, own->data, own->len);
    }
    g_array_append_vals(overrides, resolver->changes->data, resolver->changes->len);

    const char *folder = arena_take(arena, g_path_get_dirname(absolute));
    const Node *root = node_with(arena, NULL, "extends", parent_name(arena, config, folder));
    GArray *edits = list_edits(arena, resolver, config->root, overrides, folder);
    for (guint i = 0; i < edits->len; i++)
        root = override_apply(arena, root, &g_array_index(edits, Override, i));
    for (int sweep = 0; sweep < 2; sweep++)
        if (node_get(config->root, sweep ? "sweep" : "cases"))
            root =
                node_with(arena, root, sweep ? "sweep" : "cases", node_scalar(arena, "null", NULL));
    g_autofree char *text = write_document(root);
    g_autoptr(Config) saved = parse_document(absolute, text, 0, error);
    return saved && check_same(problem, target, saved, 0, error) &&
           write_file(absolute, text, strlen(text), 0666, error);
}
