#include "worker/gpu/includes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Includes found;
    GPtrArray *folders;
    GHashTable *seen; /* real paths */
} Scan;

static bool add_file(Scan *scan, const char *folder, const char *name)
{
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    char *real = realpath(path, NULL);
    if (real && g_hash_table_add(scan->seen, real))
        g_ptr_array_add(scan->found.files, g_steal_pointer(&path));
    return true;
}

static void add_header(Scan *scan, const char *includer, const char *operand)
{
    if (*operand != '"' && *operand != '<') {
        scan->found.incomplete = true;
        return;
    }
    g_autofree char *name = g_strndup(operand + 1, strcspn(operand + 1, "\">\n"));
    g_autofree char *beside = g_path_get_dirname(includer);
    if (*operand == '"' && add_file(scan, beside, name))
        return;
    for (guint i = 0; i < scan->folders->len; i++)
        if (add_file(scan, scan->folders->pdata[i], name))
            return;
    g_string_append_printf(scan->found.outside, "%s\n", name);
}

static void scan_file(Scan *scan, const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    for (const char *next = text; (next = strchr(next, '#'));) {
        next += 1 + strspn(next + 1, " \t");
        if (strncmp(next, "include", strlen("include")) != 0)
            continue;
        next += strlen("include");
        add_header(scan, path, next + strspn(next, " \t"));
    }
}

Includes includes_scan(const char *path, const GPtrArray *options)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    Scan scan = {{g_ptr_array_new_with_free_func(g_free), g_string_new(NULL)}, folders, seen};
    for (guint i = 0; i < options->len; i++) {
        const char *option = options->pdata[i];
        if (g_str_has_prefix(option, "-I/"))
            g_ptr_array_add(folders, g_strdup(option + 2));
        else if (strstr(option, "/kernels/include/amd"))
            continue; /* hiplens's stand-ins for system headers */
        else if (g_ascii_strncasecmp(option, "-i", 2) == 0 || strstr(option, "include"))
            scan.found.incomplete = true;
    }
    add_file(&scan, "/", path);
    for (guint i = 0; i < scan.found.files->len; i++)
        scan_file(&scan, scan.found.files->pdata[i]);
    return scan.found;
}

void includes_clear(Includes *includes)
{
    g_ptr_array_unref(includes->files);
    g_string_free(includes->outside, TRUE);
}
