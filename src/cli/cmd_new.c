#include "cli/cmd_new.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "scaffold/build_options.h"
#include "scaffold/draft.h"
#include "scaffold/entry_choice.h"
#include "scaffold/scalar.h"

#include <errno.h>

bool new_is_source(const char *path)
{
    return g_regex_match_simple("\\.(hip|cu|cpp|cc|cxx|cuh|hpp|h|py)$", path, G_REGEX_RAW, 0);
}

/* Relative to the config if it is in or below the config's folder. */
static char *path_from(const char *config, const char *source)
{
    g_autofree char *config_folder = g_path_get_dirname(config ? config : "");
    g_autofree char *folder = g_canonicalize_filename(config_folder, NULL);
    g_autofree char *whole = g_canonicalize_filename(source, NULL);
    if (g_str_equal(whole, folder))
        return g_strdup(".");
    bool inside = g_str_has_prefix(whole, folder) && whole[strlen(folder)] == '/';
    return g_strdup(inside ? whole + strlen(folder) + 1 : whole);
}

static void append_list(GString *yaml, const char *key, const char *const *items, bool are_paths,
                        const char *config)
{
    for (const char *const *item = items; *item; item++) {
        g_autofree char *text = are_paths ? path_from(config, *item) : g_strdup(*item);
        g_string_append(yaml, item == items ? text_short("  %s: [", key).text : ", ");
        scalar_append(yaml, text);
    }
    g_string_append(yaml, *items ? "]\n" : "");
}

/* The YAML lines for the user's settings. Options from compile_commands.json are not written,
 * because each run looks them up again. */
static char *build_lines(const char *source, const char *config, const Options *options,
                         Error **error)
{
    g_autoptr(Problem) problem = build_options_resolve(source, options->settings, true, error);
    if (!problem)
        return NULL;
    const Source *own = &problem->kernel.sources[0];
    GString *yaml = g_string_new(NULL);
    append_list(yaml, "include", own->includes, true, config);
    /* A Triton kernel's defines are drafted with its constexprs. */
    bool has_defines = *own->defines && own->kind != SOURCE_TRITON;
    for (const char *const *define = own->defines; has_defines && *define; define++) {
        g_auto(GStrv) parts = g_strsplit(*define, "=", 2);
        g_string_append_printf(yaml, "%s%s: ", define == own->defines ? "  defines: {" : ", ",
                               parts[0]);
        scalar_append(yaml, parts[1] ? parts[1] : "1");
    }
    g_string_append(yaml, has_defines ? "}\n" : "");
    append_list(yaml, "flags", own->flags, false, config);
    const char *database = NULL;
    for (guint i = 0; i < options->settings->len; i++) {
        Setting setting = g_array_index(options->settings, Setting, i);
        if (g_str_equal(setting.key, "kernel.compile_commands"))
            database = setting.value;
    }
    if (database) {
        bool is_path = g_file_test(database, G_FILE_TEST_EXISTS);
        g_autofree char *value = is_path ? path_from(config, database) : g_strdup(database);
        g_string_append(yaml, "  compile_commands: ");
        scalar_append(yaml, value);
        g_string_append_c(yaml, '\n');
    }
    return g_string_free(yaml, FALSE);
}

/* Appends a comment as a single line, even if a name in it has line breaks. */
G_GNUC_PRINTF(2, 3) static void append_comment(GString *yaml, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text);
    g_string_append_printf(yaml, "# %s\n", g_strdelimit(printable, "\n", ' '));
}

static void append_remarks(GString *yaml, const Choice *choice)
{
    const KernelList *list = choice->listed;
    if (!list->has_names)
        g_string_append(
            yaml,
            "\n# This hiplens was built without libclang, so it saw only the parameters' types.\n");
    if (choice->kernel->error || list->missing->len)
        g_string_append_c(yaml, '\n');
    if (choice->kernel->error) {
        g_autofree char *text = error_format(choice->kernel->error);
        append_comment(yaml, "The kernel has an error: %s", text);
    }
    if (list->missing->len)
        append_comment(yaml, "Read without these headers, which were not found:");
    for (guint i = 0; i < list->missing->len; i++)
        append_comment(yaml, "  %s", (char *)list->missing->pdata[i]);
}

static void append_kernels(GString *yaml, const KernelList *list, const Source *source)
{
    g_autoptr(GPtrArray) offered = entry_choice_offered(list);
    if (offered->len < 2)
        return;
    g_string_append(yaml, "\n# The file's kernels, for `hiplens new --kernel NAME`:\n");
    for (guint i = 0; i < offered->len; i++) {
        const Kernel *kernel = offered->pdata[i];
        g_autofree char *file =
            kernel->location.file ? g_path_get_basename(kernel->location.file) : NULL;
        if (!file)
            append_comment(yaml, "  %s", kernel->entry);
        else if (g_str_equal(kernel->location.file, source->path))
            append_comment(yaml, "  %s (line %d)", kernel->entry, kernel->location.line);
        else
            append_comment(yaml, "  %s (%s:%d)", kernel->entry, file, kernel->location.line);
    }
}

/* With comments that list the file's other kernels. `config` is where it will be, or NULL. */
static char *draft_text(const char *path, const char *config, const Options *options, Error **error)
{
    g_autofree char *build = build_lines(path, config, options, error);
    g_autoptr(Problem) problem =
        build ? build_options_resolve(path, options->settings, false, error) : NULL;
    if (!problem)
        return NULL;
    Source source = problem->kernel.sources[0];
    source.entries = (const char *const[]){NULL};
    source.location = NO_LOCATION;
    g_autoptr(Device) device = device_new(options->device);
    if (options->device && !device_start(device, error))
        return NULL;
    g_auto(Choice) choice = {0};
    if (!entry_choice_make(&choice, device, &source, options->kernel, error))
        return NULL;
    g_autofree char *relative = path_from(config, path);
    DraftRequest request = {.kernel = choice.kernel,
                            .guessed_entry = choice.guessed_entry,
                            .source = relative,
                            .build = build,
                            .operation = options->operation};
    g_autofree char *yaml = draft_config(&request, error);
    if (!yaml)
        return NULL;
    GString *text = g_string_new(yaml);
    append_remarks(text, &choice);
    append_kernels(text, choice.listed, &source);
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
    error_set(error, NO_LOCATION, "cannot write %s: %s", config, g_strerror(errno));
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
    for (guint i = 0; i < options->settings->len; i++) {
        const char *key = g_array_index(options->settings, Setting, i).key;
        if (build_options_has_key(key))
            continue;
        error_set(&error, NO_LOCATION, "new cannot set %s", key);
        error_advise(&error, "it takes kernel.defines.NAME, kernel.include, kernel.flags and "
                             "kernel.compile_commands; change the rest in the draft");
        return output_error(error);
    }
    if (options->save)
        return write_draft(source, options->save, options, &error) ? STATUS_PASSED
                                                                   : output_error(error);
    g_autofree char *text = draft_text(source, NULL, options, &error);
    if (!text)
        return output_error(error);
    output_text("%s", text);
    return STATUS_PASSED;
}
