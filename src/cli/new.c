#include "cli/new.h"

#include "cli/command.h"
#include "cli/output.h"
#include "import/draft.h"

#include <errno.h>

bool new_is_source(const char *path)
{
    return g_regex_match_simple("\\.(hip|cu|cpp|cc|cxx|cuh|hpp|h)$", path, G_REGEX_RAW, 0);
}

static const Declaration *choose_kernel(const Scan *scan, const char *name, Error **error)
{
    g_autofree const char **names = g_new0(const char *, scan->kernels->len + 1);
    const Declaration *chosen = NULL;
    for (guint i = 0; i < scan->kernels->len; i++) {
        const Declaration *kernel = scan->kernels->pdata[i];
        names[i] = kernel->name;
        if (!chosen &&
            (name ? g_str_equal(kernel->name, name) : !strstr(kernel->name, "reference")))
            chosen = kernel;
    }
    if (chosen || !name)
        return chosen ? chosen : scan->kernels->pdata[0];
    error_set(error, NOWHERE, "the file has no kernel named '%s'", name);
    error_suggest(error, name, names);
    return NULL;
}

/* Relative to the config if it is in or below the config's folder. */
static char *path_from(const char *config, const char *source)
{
    g_autofree char *config_folder = g_path_get_dirname(config ? config : "");
    g_autofree char *folder = g_canonicalize_filename(config_folder, NULL);
    g_autofree char *whole = g_canonicalize_filename(source, NULL);
    bool inside = g_str_has_prefix(whole, folder) && whole[strlen(folder)] == '/';
    return g_strdup(inside ? whole + strlen(folder) + 1 : whole);
}

/* With a comment that lists the file's other kernels. `config` is where it will be, or NULL. */
static char *draft_text(const char *source, const char *config, const Options *options,
                        Error **error)
{
    g_autoptr(Scan) scan = scan_file(source, error);
    const Declaration *kernel = scan ? choose_kernel(scan, options->kernel, error) : NULL;
    g_autofree char *relative = path_from(config, source);
    g_autofree char *yaml =
        kernel ? draft_config(scan, kernel, relative, options->operation, error) : NULL;
    if (!yaml)
        return NULL;
    GString *text = g_string_new(yaml);
    if (scan->kernels->len > 1)
        g_string_append(text, "\n# The file's kernels, for `hiplens new --kernel NAME`:\n");
    for (guint i = 0; scan->kernels->len > 1 && i < scan->kernels->len; i++) {
        const Declaration *other = scan->kernels->pdata[i];
        g_string_append_printf(text, "#   %s (line %d)\n", other->name, other->line);
    }
    return g_string_free(text, FALSE);
}

static bool write_draft(const char *source, const char *config, const Options *options,
                        Error **error)
{
    g_autofree char *text = draft_text(source, config, options, error);
    if (!text)
        return false;
    FILE *stream = fopen(config, "wxe");
    bool written = stream && fputs(text, stream) >= 0;
    if (stream && fclose(stream) == 0 && written)
        return true;
    error_set(error, NOWHERE, "cannot write %s: %s", config, g_strerror(errno));
    if (stream)
        remove(config);
    return false;
}

char *new_config_for(const char *source, const Options *options, Error **error)
{
    g_autofree char *config =
        g_strdup_printf("%.*s.yaml", (int)(strrchr(source, '.') - source), source);
    if (g_file_test(config, G_FILE_TEST_EXISTS) || write_draft(source, config, options, error))
        return g_steal_pointer(&config);
    return NULL;
}

int command_new(const Options *options)
{
    g_autoptr(Error) error = NULL;
    const char *source = options->paths[0];
    if (options->save)
        return write_draft(source, options->save, options, &error) ? STATUS_PASSED
                                                                   : output_error(error);
    g_autofree char *text = draft_text(source, NULL, options, &error);
    if (!text)
        return output_error(error);
    output_text("%s", text);
    return STATUS_PASSED;
}
