#include "bundle/contents.h"

#include <stdlib.h>
#include <string.h>

static int compare_paths(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static void free_file(void *data)
{
    g_free(((HeldFile *)data)->text);
    g_free(data);
}

Contents contents_new(void)
{
    return (Contents){.files = g_tree_new_full(compare_paths, NULL, g_free, free_file),
                      .folders = g_tree_new_full(compare_paths, NULL, g_free, NULL),
                      .links = g_tree_new_full(compare_paths, NULL, g_free, g_free)};
}

void contents_clear(Contents *contents)
{
    g_tree_unref(contents->files);
    g_tree_unref(contents->folders);
    g_tree_unref(contents->links);
}

/* It keeps each `..`, which after a link is not the folder that the link is in. */
static char *join(const char *path, const char *folder)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *current = g_get_current_dir();
    return g_build_filename(folder ? folder : current, path, NULL);
}

static void add_folders(Contents *contents, const char *real)
{
    g_autofree char *folder = g_strdup(real);
    for (; folder[0] && folder[1]; *strrchr(folder, '/') = '\0')
        g_tree_insert(contents->folders, g_strdup(folder), NULL);
}

HeldFile *contents_add(Contents *contents, const char *path, const char *folder)
{
    g_autofree char *whole = join(path, folder);
    if (!g_file_test(whole, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
        return NULL;
    g_auto(GStrv) parts = g_strsplit(whole, "/", -1);
    g_autofree char *real = strdup("/");
    for (char **part = parts; *part; part++) {
        add_folders(contents, real);
        g_autofree char *next = g_build_filename(real, *part, NULL);
        free(real);
        if (!(real = realpath(next, NULL)))
            return NULL;
        if (g_file_test(next, G_FILE_TEST_IS_SYMLINK))
            g_tree_insert(contents->links, g_steal_pointer(&next), g_strdup(real));
    }
    bool is_file = g_file_test(real, G_FILE_TEST_IS_REGULAR);
    g_autofree char *parent = g_path_get_dirname(real);
    add_folders(contents, is_file ? parent : real);
    if (is_file && !g_tree_lookup(contents->files, real))
        g_tree_insert(contents->files, g_strdup(real), g_new0(HeldFile, 1));
    return g_tree_lookup(contents->files, real);
}

bool contents_reach(Contents *contents, const char *path, const char *folder)
{
    g_autofree char *whole = join(path, folder);
    g_autofree char *real = g_file_test(whole, G_FILE_TEST_EXISTS) ? realpath(whole, NULL) : NULL;
    if (!real || (!g_tree_lookup_node(contents->files, real) &&
                  !g_tree_lookup_node(contents->folders, real)))
        return false;
    contents_add(contents, whole, NULL);
    return true;
}
