#include "bundle/opening.h"

#include "base/hash.h"
#include "base/paths.h"
#include "bundle/folder.h"
#include "bundle/format.h"
#include "bundle/relocation.h"
#include "report/results_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define OPENED_RESULTS "cases.jsonl"

void open_bundle_free(OpenBundle *bundle)
{
    g_free(bundle->folder);
    g_free(bundle->results);
    g_string_free(bundle->notes, TRUE);
    g_free(bundle);
}

char *bundle_describe_edits(const char *folder)
{
    g_autofree char *edited = bundle_folder_edited(folder);
    g_autofree char *results = g_build_filename(folder, OPENED_RESULTS, NULL);
    g_autofree char *word = text_shell_word(results);
    return edited ? g_strdup_printf("Your edits to %s are not in the bundle, but are kept. To go "
                                    "on with them: hiplens %s",
                                    edited, word)
                  : NULL;
}

/* The bundle's name and a hash of its bytes. */
static char *folder_for(const char *path, const char *place, Error **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > BUNDLE_MAX_BYTES) {
        error_set(error, NO_LOCATION, "this bundle is past the limit of %s",
                  text_bytes(BUNDLE_MAX_BYTES).text);
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &failure);
    if (!file) {
        error_set(error, NO_LOCATION, "%s", failure->message);
        return NULL;
    }
    g_autofree char *real = g_mkdir_with_parents(place, 0700) == 0 ? realpath(place, NULL) : NULL;
    if (!real) {
        error_set(error, NO_LOCATION, "cannot make the folder %s: %s", place, g_strerror(errno));
        return NULL;
    }
    g_autofree char *name = g_path_get_basename(path);
    name[strcspn(name, ".")] = '\0';
    ShortString hash = hash_key(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    return g_strdup_printf("%s/%.40s-%.12s", real,
                           g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_'),
                           hash.text);
}

static bool unpack(OpenBundle *bundle, const char *path, const char *place, Error **error)
{
    g_autofree char *first = folder_for(path, place, error);
    for (int copy = 1; first; copy++) {
        g_free(bundle->folder);
        bundle->folder = copy == 1 ? g_strdup(first) : g_strdup_printf("%s-%d", first, copy);
        if (!g_file_test(bundle->folder, G_FILE_TEST_EXISTS))
            return bundle_folder_make(path, bundle->folder, error);
        g_autofree char *edits = bundle_describe_edits(bundle->folder);
        if (!edits)
            return true;
        g_string_printf(bundle->notes, "%s\n", edits);
    }
    return false;
}

/* An id holds the case's overrides, so it changes if one of those is a path that was redirected. */
static void rename_case(json_t *record, const json_t *described, GHashTable *loaded)
{
    const char *path = record_text(record, "config");
    if (!g_hash_table_contains(loaded, path)) {
        GPtrArray *documents = config_load(path, NULL);
        g_hash_table_insert(loaded, g_strdup(path), documents ? documents : g_ptr_array_new());
    }
    const GPtrArray *configs = g_hash_table_lookup(loaded, path);
    int64_t index = record_integer(described, "index");
    for (guint i = 0; i < configs->len; i++) {
        if (!g_str_equal(config_name(configs->pdata[i]), record_text(described, "name")) ||
            index < 0 || index >= config_case_count(configs->pdata[i]))
            continue;
        g_autoptr(Case) selected = case_new(configs->pdata[i], index);
        json_object_set_new(record, "case", record_string(case_id(selected)));
    }
}

static void redirect(json_t *record, const json_t *described, const char *root, GHashTable *loaded)
{
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(record, "settings"), key, value)
    {
        const json_t *splices = json_object_get(json_object_get(described, "settings"), key);
        g_autofree char *changed = json_is_string(value)
                                       ? relocation_apply(json_string_value(value), splices, root)
                                       : NULL;
        if (changed)
            json_string_set(value, changed);
    }
    if (*record_text(record, "config") != '/')
        return;
    g_autofree char *config = g_strconcat(root, record_text(record, "config"), NULL);
    json_object_set_new(record, "config", record_string(config));
    rename_case(record, described, loaded);
}

static bool write_results(const OpenBundle *bundle, const json_t *manifest, const char *root,
                          Error **error)
{
    g_autofree char *stored = g_build_filename(bundle->folder, BUNDLE_RESULTS, NULL);
    json_auto_t *records = json_array();
    if (!results_file_read_verbatim(stored, records, NULL, error))
        return false;
    g_autoptr(GHashTable) loaded =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        redirect(record, json_array_get(json_object_get(manifest, "cases"), i), root, loaded);
        g_autofree char *line = json_dumps(record, JSON_ENSURE_ASCII);
        g_string_append_printf(text, "%s\n", line);
    }
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents(bundle->results, text->str, (gssize)text->len, &failure) ||
           error_set(error, NO_LOCATION, "%s", failure->message);
}

static void extend_search_paths(const json_t *environment, const char *root)
{
    for (const char *const *name = bundle_search_paths; *name; name++) {
        const json_t *folders = json_object_get(environment, *name);
        for (size_t i = json_array_size(folders); i-- > 0;) {
            const char *rest = g_getenv(*name) ? g_getenv(*name) : "";
            const char *folder = json_string_value(json_array_get(folders, i));
            g_autofree char *value =
                g_strconcat(root, folder ? folder : "", *rest ? ":" : "", rest, NULL);
            g_setenv(*name, value, TRUE);
        }
    }
}

/* A shipped name always means this hiplens's own config, whose headers are its own too. */
static void compare_shipped(const OpenBundle *bundle, const json_t *manifest, const char *root)
{
    const char *path;
    json_t *file;
    json_object_foreach(json_object_get(manifest, "files"), path, file)
    {
        const char *name = record_text(file, "shipped");
        if (!*name)
            continue;
        g_autofree char *ours = paths_data(name);
        g_autofree char *theirs = g_strconcat(root, path, NULL);
        g_autofree char *our_text = NULL, *their_text = NULL;
        if (g_file_test(ours, G_FILE_TEST_IS_REGULAR) &&
            g_file_get_contents(ours, &our_text, NULL, NULL) &&
            g_file_get_contents(theirs, &their_text, NULL, NULL) &&
            g_str_equal(our_text, their_text))
            continue;
        g_string_append_printf(bundle->notes,
                               "The bundle is from hiplens %s, whose %s differs from the one that "
                               "is used here.\n",
                               record_text(manifest, "hiplens"), name);
        return;
    }
}

static bool open_folder(OpenBundle *bundle, Error **error)
{
    json_auto_t *manifest = bundle_folder_manifest(bundle->folder, error);
    g_autofree char *root = g_build_filename(bundle->folder, BUNDLE_FILES, NULL);
    bundle->results = g_build_filename(bundle->folder, OPENED_RESULTS, NULL);
    if (!manifest || !write_results(bundle, manifest, root, error))
        return false;
    extend_search_paths(json_object_get(manifest, "environment"), root);
    compare_shipped(bundle, manifest, root);
    return true;
}

OpenBundle *bundle_open(const char *path, const char *place, Error **error)
{
    g_autoptr(OpenBundle) bundle = g_new(OpenBundle, 1);
    *bundle = (OpenBundle){.notes = g_string_new(NULL)};
    Error *failure = NULL;
    if (unpack(bundle, path, place, &failure) && open_folder(bundle, &failure))
        return g_steal_pointer(&bundle);
    error_locate(&failure, (SourceLocation){.file = g_intern_string(path)});
    error_pass(error, &failure);
    return NULL;
}
