#include "bundle/writer.h"

#include "base/paths.h"
#include "bundle/dependencies.h"
#include "bundle/format.h"
#include "bundle/relocation.h"
#include "bundle/unpack.h"
#include "report/record_parts.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

struct BundleWriter {
    Contents contents;
    GHashTable *seen;
    GString *results;
    GPtrArray *cases;
    double timeout;
    int64_t begun; /* of the first run */

    /* These are for saving. */
    json_t *manifest;
    bool compresses;
};

const FileKind bundle_kind = {.noun = "a bundle", .is_one = unpack_starts_as_bundle};

BundleWriter *bundle_writer_new(double timeout)
{
    BundleWriter *writer = g_new(BundleWriter, 1);
    *writer = (BundleWriter){.contents = contents_new(),
                             .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .results = g_string_new(NULL),
                             .cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_unref),
                             .timeout = timeout,
                             .begun = INT64_MAX};
    return writer;
}

void bundle_writer_free(BundleWriter *writer)
{
    contents_clear(&writer->contents);
    g_hash_table_unref(writer->seen);
    g_string_free(writer->results, TRUE);
    g_ptr_array_unref(writer->cases);
    json_decref(writer->manifest);
    g_free(writer);
}

void bundle_writer_add(BundleWriter *writer, const Result *result, const json_t *record)
{
    dependencies_add(&writer->contents, result, writer->seen);
    g_ptr_array_add(writer->cases, case_ref(result->origin));
    writer->begun = MIN(writer->begun, result->begun);
    json_auto_t *copy = json_deep_copy(record);
    /* A bundle is whole by itself, and no shard of something else. */
    json_object_del(copy, "shard");
    json_auto_t *timeout = json_pack("{s{sf}}", "options", "timeout", writer->timeout);
    if (writer->timeout > 0)
        json_object_update_recursive(copy, timeout);
    g_autofree char *line = json_dumps(copy, JSON_ENSURE_ASCII);
    g_string_append_printf(writer->results, "%s\n", line);
}

/* NULL for a file that is not text. Paths are sought in UTF-8, so a config in UTF-16 is stored as
 * that. */
static char *read_text(const char *path, HeldFile *file)
{
    g_autoptr(GMappedFile) mapped = file->text ? NULL : g_mapped_file_new(path, FALSE, NULL);
    size_t size = mapped ? g_mapped_file_get_length(mapped) : 0;
    const char *bytes = size ? g_mapped_file_get_contents(mapped) : "";
    if (size > BUNDLE_MAX_TEXT)
        return NULL;
    if (!file->text && !memchr(bytes, '\0', size))
        return g_strndup(bytes, size);
    if (!file->text && file->role == HELD_CONFIG)
        file->text = g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, NULL);
    return g_strdup(file->text);
}

/* Its name for paths_data, or NULL. */
static char *shipped_name(const char *path)
{
    static const char *const folders[] = {"kernels", "configs"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = paths_data(folders[i]);
        if (g_str_has_prefix(path, folder) && path[strlen(folder)] == '/')
            return g_strconcat(folders[i], path + strlen(folder), NULL);
    }
    return NULL;
}

static json_t *describe_files(Contents *contents)
{
    json_t *files = json_object();
    for (GTreeNode *node = g_tree_node_first(contents->files); node;
         node = g_tree_node_next(node)) {
        const char *path = g_tree_node_key(node);
        HeldFile *file = g_tree_node_value(node);
        g_autofree char *shipped = shipped_name(path);
        g_autofree char *text = shipped ? NULL : read_text(path, file);
        json_t *splices = text ? relocation_in_file(contents, text, path, file->role) : NULL;
        json_object_set_new(files, path,
                            json_pack("{ss* so*}", "shipped", shipped, "splices", splices));
    }
    return files;
}

static json_t *describe_case(Contents *contents, const Case *selected)
{
    json_t *settings = json_object();
    for (int i = 0; i < case_setting_count(selected); i++) {
        Setting setting = case_setting(selected, i);
        json_object_set_new(settings, setting.key,
                            relocation_in_setting(contents, setting.key, setting.value));
    }
    const Config *config = case_config(selected);
    return json_pack("{so sI so}", "name", record_string(config_name(config)), "index",
                     (json_int_t)case_index(selected), "settings", settings);
}

static json_t *describe_environment(Contents *contents)
{
    json_t *environment = json_object();
    for (const char *const *name = bundle_search_paths; *name; name++) {
        g_auto(GStrv) folders = g_strsplit(g_getenv(*name) ? g_getenv(*name) : "", ":", -1);
        json_auto_t *held = json_array();
        for (char **folder = folders; *folder; folder++) {
            g_autofree char *path = g_canonicalize_filename(*folder, NULL);
            if (contents_reach(contents, path, NULL))
                json_array_append_new(held, json_string(path));
        }
        if (json_array_size(held))
            json_object_set(environment, *name, held);
    }
    return environment;
}

static json_t *describe(BundleWriter *writer)
{
    Contents *contents = &writer->contents;
    /* Relative paths in settings and flags start here. */
    contents_add(contents, ".", NULL);
    json_t *files = describe_files(contents), *environment = describe_environment(contents);
    json_t *cases = json_array(), *folders = json_array(), *links = json_object();
    for (guint i = 0; i < writer->cases->len; i++)
        json_array_append_new(cases, describe_case(contents, writer->cases->pdata[i]));
    for (GTreeNode *node = g_tree_node_first(contents->folders); node;
         node = g_tree_node_next(node))
        json_array_append_new(folders, json_string(g_tree_node_key(node)));
    for (GTreeNode *node = g_tree_node_first(contents->links); node; node = g_tree_node_next(node))
        json_object_set_new(links, g_tree_node_key(node), json_string(g_tree_node_value(node)));
    /* A second in the past, so that no edit can have the same time. */
    json_int_t made = g_get_real_time() / G_USEC_PER_SEC - 1;
    return json_pack("{si ss sI so so so so so}", "format", BUNDLE_FORMAT, "hiplens",
                     PACKAGE_VERSION, "made", made, "files", files, "folders", folders, "links",
                     links, "environment", environment, "cases", cases);
}

static bool check_file(const BundleWriter *writer, const char *path, const char *destination,
                       Error **error)
{
    if (!g_utf8_validate(path, -1, NULL))
        return error_set(error, NO_LOCATION, "a bundle cannot hold %s, whose name is not UTF-8",
                         path);
    if (g_strcmp0(path, destination) == 0)
        return error_set(error, NO_LOCATION, "%s is one of the case's own files", path);
    if (paths_change_time(path) < writer->begun)
        return true;
    error_set(error, NO_LOCATION, "%s has changed since the run began, so no bundle was written",
              path);
    return error_advise(error, "run the case again");
}

static bool check_files(const BundleWriter *writer, const char *bundle, Error **error)
{
    g_autofree char *destination = realpath(bundle, NULL);
    int64_t total = (int64_t)writer->results->len, most = 0;
    const char *largest = BUNDLE_RESULTS;
    const Contents *contents = &writer->contents;
    for (GTreeNode *node = g_tree_node_first(contents->files); node;
         node = g_tree_node_next(node)) {
        const char *path = g_tree_node_key(node);
        struct stat status = {0};
        if (!check_file(writer, path, destination, error))
            return false;
        if (!((HeldFile *)g_tree_node_value(node))->text)
            stat(path, &status);
        total += status.st_size;
        if (status.st_size > most)
            largest = path;
        most = MAX(most, status.st_size);
    }
    if (g_tree_nnodes(contents->files) + g_tree_nnodes(contents->folders) + 2 > BUNDLE_MAX_ENTRIES)
        return error_set(error, NO_LOCATION, "a bundle holds at most %s files and folders",
                         text_count(BUNDLE_MAX_ENTRIES).text);
    if (total <= BUNDLE_MAX_BYTES - BUNDLE_MAX_TEXT)
        return true;
    error_set(error, NO_LOCATION, "these files have %s, and a bundle holds less than %s",
              text_bytes((double)total).text, text_bytes(BUNDLE_MAX_BYTES).text);
    return error_advise(error, "the largest is %s; `hiplens shrink` finds a smaller case", largest);
}

static bool fail_in_archive(struct archive *tar, Error **error)
{
    return error_set(error, NO_LOCATION, "%s",
                     archive_errno(tar) > 0 ? g_strerror(archive_errno(tar))
                                            : archive_error_string(tar));
}

static bool write_entry(const BundleWriter *writer, struct archive *tar, const char *name,
                        const char *bytes, size_t size, bool executable, Error **error)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | (executable ? 0755 : 0644));
    archive_entry_set_size(entry, (int64_t)size);
    archive_entry_set_mtime(entry, record_integer(writer->manifest, "made"), 0);
    bool written = archive_write_header(tar, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    for (size_t done = 0; written && done < size;) {
        la_ssize_t count = archive_write_data(tar, bytes + done, size - done);
        written = count > 0;
        done += (size_t)count;
    }
    return written || fail_in_archive(tar, error);
}

static bool write_text(const BundleWriter *writer, struct archive *tar, const char *name,
                       const char *text, Error **error)
{
    return write_entry(writer, tar, name, text, strlen(text), false, error);
}

static bool write_file(const BundleWriter *writer, struct archive *tar, const char *path,
                       const HeldFile *file, Error **error)
{
    g_autofree char *name = g_strconcat(BUNDLE_FILES, path, NULL);
    if (file->text)
        return write_text(writer, tar, name, file->text, error);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, &failure);
    if (!mapped)
        return error_set(error, NO_LOCATION, "%s", failure->message);
    return write_entry(writer, tar, name, g_mapped_file_get_contents(mapped),
                       g_mapped_file_get_length(mapped),
                       g_file_test(path, G_FILE_TEST_IS_EXECUTABLE), error);
}

static bool write_tar(int descriptor, void *context, Error **error)
{
    const BundleWriter *writer = context;
    struct archive *tar = archive_write_new();
    /* GNU's format stores long names as they are, whatever the locale. */
    archive_write_set_format_gnutar(tar);
    if (writer->compresses)
        archive_write_add_filter_gzip(tar);
    g_autofree char *manifest = json_dumps(writer->manifest, JSON_INDENT(1));
    bool written =
        (archive_write_open_fd(tar, descriptor) == ARCHIVE_OK || fail_in_archive(tar, error)) &&
        write_text(writer, tar, BUNDLE_MANIFEST, manifest, error) &&
        write_text(writer, tar, BUNDLE_RESULTS, writer->results->str, error);
    for (GTreeNode *node = g_tree_node_first(writer->contents.files); written && node;
         node = g_tree_node_next(node))
        written = write_file(writer, tar, g_tree_node_key(node), g_tree_node_value(node), error);
    written = written && (archive_write_close(tar) == ARCHIVE_OK || fail_in_archive(tar, error));
    archive_write_free(tar);
    return written;
}

bool bundle_writer_save(BundleWriter *writer, const char *path, Error **error)
{
    g_assert(!writer->manifest);
    if (!writer->cases->len)
        return error_set(error, NO_LOCATION, "no case ran, so no bundle was written");
    for (guint i = 0; i < writer->cases->len; i++) {
        const char *config = config_path(case_config(writer->cases->pdata[i]));
        if (!g_file_test(config, G_FILE_TEST_IS_REGULAR))
            return error_set(error, NO_LOCATION, "a bundle cannot hold %s, which is not a file",
                             config);
    }
    if (!check_files(writer, path, error))
        return false;
    writer->manifest = describe(writer);
    writer->compresses = g_str_has_suffix(path, "gz");
    return whole_file_write(path, &bundle_kind, write_tar, writer, error);
}
