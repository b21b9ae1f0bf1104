#include "bundle/folder.h"

#include "base/paths.h"
#include "base/text.h"
#include "bundle/format.h"
#include "bundle/relocation.h"
#include "bundle/unpack.h"
#include "report/record_parts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *draft; /* where the copy of / is being made */
    const char *root;  /* where it will be */
    Error **error;
} Making;

static bool fail_damaged(const char *what, const char *path, Error **error)
{
    error_set(error, NO_LOCATION, "this bundle is truncated or damaged: %s %.200s", what, path);
    return error_advise(error, "copy it again, or ask for a new one");
}

static bool is_small_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= BUNDLE_MAX_TEXT;
}

json_t *bundle_folder_manifest(const char *folder, Error **error)
{
    g_autofree char *path = g_build_filename(folder, BUNDLE_MANIFEST, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        error_set(error, NO_LOCATION, "this is not a bundle: it has no " BUNDLE_MANIFEST);
        error_advise(error, "`hiplens run --bundle FILE` writes one");
        return NULL;
    }
    json_auto_t *manifest = is_small_file(path) ? json_load_file(path, 0, NULL) : NULL;
    if (record_integer(manifest, "format") == BUNDLE_FORMAT)
        return g_steal_pointer(&manifest);
    if (record_integer(manifest, "format") < BUNDLE_FORMAT) {
        fail_damaged("cannot read", BUNDLE_MANIFEST, error);
        return NULL;
    }
    error_set(error, NO_LOCATION, "this bundle is from hiplens %.40s, whose format is newer",
              record_text(manifest, "hiplens"));
    error_advise(error, "upgrade hiplens");
    return NULL;
}

/* The copy of an absolute path from the manifest, under `root`. */
static char *locate(const Making *making, const char *root, const char *path)
{
    if (path && *path == '/' && (!path[1] || unpack_is_inside(path + 1)))
        return g_strconcat(root, path, NULL);
    error_set(making->error, NO_LOCATION,
              "this bundle is refused: its path '%.200s' leads outside the bundle's folder",
              path ? path : "");
    return NULL;
}

static bool fail_to_make(const char *path, Error **error)
{
    return error_set(error, NO_LOCATION, "cannot make %.400s: %s", path, g_strerror(errno));
}

static bool splice_file(const Making *making, const char *copy, const json_t *splices)
{
    g_autofree char *text = NULL;
    g_autofree char *changed = is_small_file(copy) && g_file_get_contents(copy, &text, NULL, NULL)
                                   ? relocation_apply(text, splices, making->root)
                                   : NULL;
    if (!changed)
        return fail_damaged("its manifest does not fit", copy + strlen(making->draft),
                            making->error);
    return g_file_set_contents_full(copy, changed, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL) ||
           fail_to_make(copy, making->error);
}

static bool finish_files(const Making *making, const json_t *manifest)
{
    const struct timespec made = {.tv_sec = record_integer(manifest, "made")};
    const char *path;
    json_t *file;
    json_object_foreach(json_object_get(manifest, "files"), path, file)
    {
        g_autofree char *copy = locate(making, making->draft, path);
        if (!copy || !g_file_test(copy, G_FILE_TEST_IS_REGULAR))
            return fail_damaged("it lacks", path, making->error);
        const json_t *splices = json_object_get(file, "splices");
        if (json_array_size(splices) && !splice_file(making, copy, splices))
            return false;
        struct stat status;
        if (utimensat(AT_FDCWD, copy, (struct timespec[]){made, made}, 0) != 0 ||
            stat(copy, &status) != 0 || status.st_mtime != made.tv_sec)
            return fail_damaged("cannot set the time of", path, making->error);
    }
    return true;
}

/* The links come last, so nothing is written through one; and each leads into the folder. */
static bool make_paths(const Making *making, const json_t *manifest)
{
    const json_t *folders = json_object_get(manifest, "folders");
    json_t *links = json_object_get(manifest, "links");
    if (json_array_size(folders) + json_object_size(links) > BUNDLE_MAX_ENTRIES)
        return fail_damaged("too many folders and links are in", BUNDLE_MANIFEST, making->error);
    for (size_t i = 0; i < json_array_size(folders); i++) {
        g_autofree char *copy =
            locate(making, making->draft, json_string_value(json_array_get(folders, i)));
        if (!copy || g_mkdir_with_parents(copy, 0777) != 0)
            return copy && fail_to_make(copy, making->error);
    }
    const char *path;
    json_t *target;
    json_object_foreach(links, path, target)
    {
        g_autofree char *link = locate(making, making->draft, path);
        g_autofree char *inside = locate(making, making->root, json_string_value(target));
        if (!link || !inside || symlink(inside, link) != 0)
            return link && inside && fail_to_make(link, making->error);
    }
    return true;
}

static bool fill(const char *bundle, const char *draft, const char *folder, Error **error)
{
    json_auto_t *manifest =
        unpack_archive(bundle, draft, error) ? bundle_folder_manifest(draft, error) : NULL;
    g_autofree char *results = g_build_filename(draft, BUNDLE_RESULTS, NULL);
    g_autofree char *draft_root = g_build_filename(draft, BUNDLE_FILES, NULL);
    g_autofree char *root = g_build_filename(folder, BUNDLE_FILES, NULL);
    Making making = {.draft = draft_root, .root = root, .error = error};
    if (manifest && !g_file_test(results, G_FILE_TEST_IS_REGULAR))
        return fail_damaged("it lacks", BUNDLE_RESULTS, error);
    return manifest && finish_files(&making, manifest) && make_paths(&making, manifest);
}

bool bundle_folder_make(const char *bundle, const char *folder, Error **error)
{
    g_autofree char *draft = g_strconcat(folder, ".XXXXXX", NULL);
    if (!g_mkdtemp(draft))
        return fail_to_make(folder, error);
    bool filled = fill(bundle, draft, folder, error);
    if (filled && rename(draft, folder) == 0)
        return true;
    bool exists = filled && (errno == ENOTEMPTY || errno == EEXIST || fail_to_make(folder, error));
    paths_remove_tree(draft);
    return exists;
}

char *bundle_folder_edited(const char *folder)
{
    json_auto_t *manifest = bundle_folder_manifest(folder, NULL);
    const char *path;
    json_t *file;
    json_object_foreach(json_object_get(manifest, "files"), path, file)
    {
        g_autofree char *copy = g_build_filename(folder, BUNDLE_FILES, path, NULL);
        struct stat status;
        if (stat(copy, &status) != 0 || status.st_mtime != record_integer(manifest, "made"))
            return g_path_get_basename(path);
    }
    return manifest ? NULL : g_strdup(BUNDLE_MANIFEST);
}
