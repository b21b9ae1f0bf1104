#include "config/load/config.h"

#include "base/paths.h"
#include "base/text.h"
#include "config/expr/free_names.h"
#include "config/load/builtin_paths.h"
#include "config/load/sweep.h"
#include "config/yaml/limits.h"
#include "target/arch.h"

#include <string.h>

/* A document merged with those that it extends. */
typedef struct Layer Layer;
struct Layer {
    const YamlFile *file;
    int document;
    Layer *parent;
    const Node *root; /* NULL while it is being merged */
    int depth;
    GPtrArray *unused; /* the keys of params that were added and that nothing uses */
    GHashTable *words; /* those in its own expressions; NULL until they are needed */
};

typedef struct {
    Arena *arena;
    GHashTable *files;  /* by path */
    GHashTable *layers; /* by document node */
    Error **error;
} Loader;

static const char *document_name(Arena *arena, const YamlFile *file, int document)
{
    const Node *name = node_get(file->documents->pdata[document], "name");
    if (name && name->text)
        return name->text;
    char *stem = arena_take(arena, g_filename_display_basename(file->path));
    char *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    return document ? arena_printf(arena, "%s.%d", stem, document + 1) : stem;
}

static const YamlFile *load_file(Loader *loader, const char *path)
{
    const YamlFile *file = g_hash_table_lookup(loader->files, path);
    if (file)
        return file;
    size_t size;
    const char *bytes = reader_bytes(loader->arena, path, &size, loader->error);
    file = bytes ? reader_parse(loader->arena, path, bytes, size, loader->error) : NULL;
    if (file)
        g_hash_table_insert(loader->files, (char *)file->path, (YamlFile *)file);
    return file;
}

/* A bare name is looked up among the built-in configs first, so that a user's matmul.yaml can
 * extend matmul. */
static char *find_parent(const Node *extends, const char *name, Error **error)
{
    char *shipped = builtin_is_yaml(name) ? NULL : builtin_file(name);
    if (shipped)
        return shipped;
    g_autofree char *path = node_path(extends, name);
    static const char *const suffixes[] = {"", ".yaml", ".yml"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *candidate = g_strconcat(path, suffixes[i], NULL);
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&candidate);
    }
    if (builtin_is_yaml(name)) {
        error_set(error, extends->location, "there is no file %s", path);
        error_advise(error, "a path is relative to the config file that contains it");
    } else {
        g_auto(GStrv) names = builtin_names();
        node_fail_unknown(extends, "config", name, (const char **)names, error);
    }
    return NULL;
}

static int find_document(Loader *loader, const YamlFile *file, const Node *extends,
                         const char *name)
{
    guint count = file->documents->len;
    if (!name && count == 1)
        return 0;
    g_autoptr(Arena) scratch = arena_new();
    const char **names = ARENA_NEW(scratch, const char *, count + 1);
    for (guint i = 0; i < count; i++) {
        names[i] = document_name(scratch, file, (int)i);
        if (!g_strcmp0(names[i], name))
            return (int)i;
    }
    if (name) {
        node_fail_unknown(extends, "document", name, names, loader->error);
        return -1;
    }
    error_set(loader->error, extends->location, "'%s' holds %u configs", extends->text, count);
    if (count)
        error_advise(loader->error, "name one, as %s#%s", extends->text, names[0]);
    return -1;
}

static Layer *load_layer(Loader *loader, const YamlFile *file, int document, int depth);

static Layer *load_parent(Loader *loader, const YamlFile *file, const Node *extends, int depth)
{
    g_autofree char *name = g_strdup(extends->text);
    g_autofree char *path = find_parent(extends, name, NULL);
    char *mark = path ? NULL : strchr(name, '#');
    if (mark)
        *mark = '\0';
    if (!path)
        path = *name ? find_parent(extends, name, loader->error) : g_strdup(file->path);
    file = path ? load_file(loader, path) : NULL;
    int document = file ? find_document(loader, file, extends, mark ? mark + 1 : NULL) : -1;
    if (document < 0)
        return NULL;
    Layer *parent = depth < LIMIT_EXTENDS ? load_layer(loader, file, document, depth + 1) : NULL;
    if (parent && parent->root && parent->depth < LIMIT_EXTENDS)
        return parent;
    if (parent && !parent->root)
        error_set(loader->error, extends->location, "'extends' forms a cycle through '%s'",
                  extends->text);
    else
        error_set(loader->error, extends->location, "'extends' is deeper than the limit of %d",
                  LIMIT_EXTENDS);
    return NULL;
}

static bool check_version(const Node *version, Error **error)
{
    if (!version || !version->text || g_ascii_strtod(version->text, NULL) == SCHEMA_VERSION)
        return true;
    error_set(error, version->location,
              "this config has version %.40s, and this hiplens reads version %d", version->text,
              SCHEMA_VERSION);
    return error_advise(error, "use a newer hiplens, or write 'version: %d'", SCHEMA_VERSION);
}

/* Whether this machine has the device is found out only when a case runs. */
static bool check_device(const Node *device, Error **error)
{
    if (node_is_null(device) ||
        g_regex_match_simple("^(emu|(hip|cuda)(:\\d+)?)\\z", device->text, G_REGEX_RAW, 0))
        return true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "hip");
    g_strv_builder_add(builder, "cuda");
    g_strv_builder_add(builder, "emu");
    for (const Architecture *arch = architectures; arch->name; arch++)
        g_strv_builder_add(builder, text_short("emu:%s", arch->name).text);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return g_strv_contains((const char *const *)names, device->text) ||
           node_fail_unknown(device, "device", device->text, (const char *const *)names, error);
}

/* Whether the layer, or one that it extends before `end`, may use the name. */
static bool mentions(Arena *arena, Layer *layer, const Layer *end, const char *name)
{
    for (; layer != end; layer = layer->parent) {
        if (!layer->words)
            layer->words =
                arena_own(arena, free_names_of(layer->file->documents->pdata[layer->document]),
                          (GDestroyNotify)g_hash_table_unref);
        if (g_hash_table_contains(layer->words, name))
            return true;
    }
    return false;
}

static void note_if_unused(Loader *loader, Layer *layer, const Layer *end, const Node *key)
{
    const Node *own = layer->file->documents->pdata[layer->document];
    if (!node_is_map(node_get(node_get(own, "params"), key->text)) &&
        !mentions(loader->arena, layer, end, key->text))
        g_ptr_array_add(layer->unused, (Node *)key);
}

/* Finds params that this layer adds and that no expression uses. Such a param is probably a
 * misspelling of one of the parent's, whose default would then be tested instead. The check is
 * skipped if the reference is a command, which receives every param. */
static void find_unused(Loader *loader, Layer *layer, const Node *own)
{
    const Node *params = node_get(own, "params");
    const Node *known = node_get(layer->parent->root, "params");
    if (node_get(node_get(layer->root, "reference"), "command"))
        return;
    for (guint i = 0; i < layer->parent->unused->len; i++)
        note_if_unused(loader, layer, layer->parent, layer->parent->unused->pdata[i]);
    for (int i = 0; i < node_count(params); i++)
        if (node_find(known, params->keys[i]->text) < 0)
            note_if_unused(loader, layer, NULL, params->keys[i]);
}

static bool check_document(const Node *own, Error **error)
{
    if (!check_version(node_get(own, "version"), error) ||
        !schema_validate(own, FORM_OF_CONFIG, error) ||
        !check_device(node_get(own, "device"), error))
        return false;
    const Node *kernel = node_get(own, "kernel");
    if (!node_get(own, "kernels") ||
        !schema_replaces_parent(kernel, (Form){.kind = FORM_MAPPING, .section = IN_KERNEL}))
        return true;
    error_set(error, kernel->location,
              "this config has both 'kernels' and a 'kernel' with its own source");
    return error_advise(error, "move this kernel under 'kernels', and give it a name");
}

static Layer *load_layer(Loader *loader, const YamlFile *file, int document, int depth)
{
    const Node *own = file->documents->pdata[document];
    Layer *layer = g_hash_table_lookup(loader->layers, own);
    if (layer)
        return layer;
    layer = arena_copy(loader->arena, &(Layer){.file = file, .document = document}, sizeof *layer);
    layer->unused = arena_pointers(loader->arena);
    g_hash_table_insert(loader->layers, (Node *)own, layer);
    if (!check_document(own, loader->error))
        return NULL;
    const Node *extends = node_get(own, "extends");
    if (!extends) {
        layer->root = own;
        return layer;
    }
    layer->parent = load_parent(loader, file, extends, depth);
    if (!layer->parent)
        return NULL;
    layer->depth = layer->parent->depth + 1;
    layer->root = schema_merge(loader->arena, layer->parent->root, own, FORM_OF_CONFIG);
    find_unused(loader, layer, own);
    return layer;
}

static Config *config_new(Arena **shared, const Layer *layer)
{
    Config *config = g_atomic_rc_box_new0(Config);
    Arena *arena = config->arena = arena_new();
    config->shared = g_atomic_rc_box_acquire(shared);
    config->file = layer->file;
    config->document = layer->document;
    config->own = layer->file->documents->pdata[layer->document];
    config->root = layer->root;
    config->unused = layer->unused->len ? layer->unused->pdata[0] : NULL;
    config->name = document_name(arena, layer->file, layer->document);
    config->builtin_name = arena_take(arena, builtin_name(layer->file->path));
    config->id = config->builtin_name ? config->builtin_name : config->name;
    if (config->builtin_name && layer->file->documents->len > 1)
        config->id = arena_printf(arena, "%s/%s", config->builtin_name, config->name);
    g_mutex_init(&config->lock);

    config->files = ARENA_NEW(arena, const char *, layer->depth + 2);
    for (int count = 0; layer; layer = layer->parent) {
        if (!g_strv_contains(config->files, layer->file->path))
            config->files[count++] = layer->file->path;
        if (!layer->parent)
            config->operation = document_name(arena, layer->file, layer->document);
    }
    return config;
}

static bool load_documents(Loader *loader, Arena **shared, const YamlFile *file, GPtrArray *configs)
{
    if (!file->documents->len) {
        error_set(loader->error, (SourceLocation){.file = file->path}, "the file holds no config");
        return error_advise(loader->error,
                            "draft one with `hiplens new FILE.hip`; see hiplens-config(5)");
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t variants = 0;
    for (guint i = 0; i < file->documents->len; i++) {
        const Layer *layer = load_layer(loader, file, (int)i, 0);
        if (!layer)
            return false;
        Config *config = config_new(shared, layer);
        g_ptr_array_add(configs, config);
        if (!g_hash_table_add(names, (char *)config->name))
            return node_fail(config->own, loader->error,
                             "an earlier config in this file is named '%s' too", config->name);
        if (!sweep_load(config, loader->error))
            return false;
        for (int axis = 0; axis < config->axis_count; axis++)
            variants += config->axes[axis].count;
        if (variants > LIMIT_VARIANTS)
            return node_fail(config->own, loader->error,
                             "the file is past the limit of %s cases and swept values written out",
                             text_count(LIMIT_VARIANTS).text);
    }
    return true;
}

static void free_shared(void *shared)
{
    arena_free(*(Arena **)shared);
}

GPtrArray *config_parse(const char *path, const char *bytes, size_t size, Error **error)
{
    Arena **shared = g_atomic_rc_box_new(Arena *);
    *shared = arena_new();
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) layers = g_hash_table_new(NULL, NULL);
    Loader loader = {.arena = *shared, .files = files, .layers = layers, .error = error};
    g_autoptr(GPtrArray) configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_unref);

    char *kept = memcpy(ARENA_NEW(*shared, char, size + 1), bytes, size);
    const YamlFile *file = reader_parse(*shared, path, kept, size, error);
    if (file)
        g_hash_table_insert(files, (char *)file->path, (YamlFile *)file);
    bool loaded = file && load_documents(&loader, shared, file, configs);
    g_atomic_rc_box_release_full(shared, free_shared);
    return loaded ? g_steal_pointer(&configs) : NULL;
}

static bool check_used(const Config *config, Error **error)
{
    if (!config->unused)
        return true;
    const Node *params = node_get(config->root, "params");
    /* In the merged mapping, the parent's keys come first. */
    g_autofree const char **names = node_keys(params);
    names[MAX(node_find(params, config->unused->text), 0)] = NULL;
    error_set(error, config->unused->location,
              "unknown param '%.200s'; to add one that nothing uses yet, write {value: ...}",
              config->unused->text);
    return error_suggest(error, config->unused->text, names);
}

GPtrArray *config_load(const char *path, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *absolute = paths_absolute(path, NULL);
    size_t size;
    const char *bytes = reader_bytes(arena, absolute, &size, error);
    g_autoptr(GPtrArray) configs = bytes ? config_parse(absolute, bytes, size, error) : NULL;
    for (guint i = 0; configs && i < configs->len; i++)
        if (!check_used(configs->pdata[i], error))
            return NULL;
    return g_steal_pointer(&configs);
}

Config *config_ref(Config *config)
{
    return config ? g_atomic_rc_box_acquire(config) : NULL;
}

static void clear_config(void *data)
{
    Config *config = data;
    g_mutex_clear(&config->lock);
    g_clear_pointer(&config->repeats, g_hash_table_unref);
    arena_free(config->arena);
    g_atomic_rc_box_release_full(config->shared, free_shared);
}

void config_unref(Config *config)
{
    if (config)
        g_atomic_rc_box_release_full(config, clear_config);
}

const char *config_name(const Config *config)
{
    return config->name;
}

const char *config_description(const Config *config)
{
    const Node *description = node_get(config->own, "description");
    return description ? description->text : NULL;
}

const char *config_device(const Config *config, SourceLocation *location)
{
    const Node *device = node_get(config->root, "device");
    if (node_is_null(device))
        return NULL;
    if (location)
        *location = device->location;
    return device->text;
}

const char *config_path(const Config *config)
{
    return config->file->path;
}

int config_document_count(const Config *config)
{
    return (int)config->file->documents->len;
}

const char *config_builtin_name(const Config *config)
{
    return config->builtin_name;
}

const char *config_operation(const Config *config)
{
    return config->operation;
}

const char *const *config_files(const Config *config)
{
    return config->files;
}

int64_t config_case_count(const Config *config)
{
    return config->case_count;
}
