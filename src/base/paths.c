#include "base/paths.h"

#include <ftw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *installed(const char *under_prefix, const char *configured, const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "/");
    /* The program is in PREFIX/bin, a helper in PREFIX/libexec/hiplens. */
    for (int up = 0; up < 2; up++) {
        g_autofree char *beside =
            g_build_filename(folder, up ? "../.." : "..", under_prefix, name, NULL);
        char *found = realpath(beside, NULL);
        if (found)
            return found;
    }
    return g_build_filename(configured, name, NULL);
}

char *paths_data(const char *name)
{
    return installed("share/hiplens", PKGDATADIR, name);
}

char *paths_helper(const char *name)
{
    return installed("libexec/hiplens", PKGLIBEXECDIR, name);
}

const char *paths_remedy(const char *path, int mode)
{
    if (access(path, mode) != 0)
        return "build or install hiplens again";
    return "check the limits on open files, processes and memory (ulimit -a)";
}

char *paths_python(void)
{
    const char *name = g_getenv("HIPLENS_PYTHON");
    return g_strdup(name && *name ? name : "python3");
}

char *paths_manual(void)
{
    return installed("share/man", MANDIR, "");
}

char *paths_cache(const char *name)
{
    char *folder = g_build_filename(g_get_user_cache_dir(), "hiplens", name, NULL);
    g_mkdir_with_parents(folder, 0700);
    return folder;
}

char *paths_state(const char *name)
{
    const char *state_home = g_getenv("XDG_STATE_HOME");
    if (state_home && *state_home)
        return g_build_filename(state_home, "hiplens", name, NULL);
    return g_build_filename(g_get_home_dir(), ".local/state/hiplens", name, NULL);
}

char *paths_expand_home(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 1, NULL)
                                        : g_strdup(path);
}

char *paths_absolute(const char *path, const char *folder)
{
    g_autofree char *joined =
        folder && !g_path_is_absolute(path) ? g_build_filename(folder, path, NULL) : g_strdup(path);
    g_autofree char *parent = g_path_get_dirname(joined);
    g_autofree char *name = g_path_get_basename(joined);
    g_autofree char *real = realpath(parent, NULL);
    bool usable = real && !g_str_has_suffix(joined, "/");
    return usable ? g_canonicalize_filename(name, real) : g_canonicalize_filename(joined, NULL);
}

char *paths_display(const char *path)
{
    char current[PATH_MAX];
    size_t length = getcwd(current, sizeof current) ? strlen(current) : 0;
    if (length > 1 && g_str_has_prefix(path, current) && path[length] == '/')
        return g_strdup(path + length + 1);
    return g_strdup(path);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void paths_remove_tree(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int64_t paths_change_time(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    return status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
}
