#include "worker/common/compiler.h"

#include "base/paths.h"
#include "worker/common/stand_ins.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_SUCH_ENTRY "not a kernel or variable of"

/* file:line:column: error: text, or file(line): error #20: text */
#define PLACED_ERROR                                                                               \
    "^(\\S.*?)(?|:(\\d+)(?::(\\d+))?|\\((\\d+)\\)): (?:fatal |catastrophic )?error"                \
    "(?: #[\\w-]+)?: (.*)$"

void compiler_add_options(GPtrArray *arguments, const Source *source)
{
    for (const char *const *folder = source->includes; *folder; folder++)
        g_ptr_array_add(arguments, g_strconcat("-I", *folder, NULL));
    g_autofree char *shipped = paths_data("kernels/include");
    g_ptr_array_add(arguments, g_strconcat("-I", shipped, NULL));
    for (const char *const *define = source->defines; *define; define++)
        g_ptr_array_add(arguments, g_strconcat("-D", *define, NULL));
    for (const char *const *flag = source->flags; *flag; flag++)
        g_ptr_array_add(arguments, g_strdup(*flag));
}

/* What follows -I or -isystem in a word; NULL if it is neither. */
static const char *searched_folder(const char *word)
{
    if (strncmp(word, "-I", strlen("-I")) == 0)
        return word + strlen("-I");
    return strncmp(word, "-isystem", strlen("-isystem")) == 0 ? word + strlen("-isystem") : NULL;
}

void compiler_drop_cuda_folders(GPtrArray *arguments)
{
    for (guint i = 0; i < arguments->len;) {
        const char *folder = searched_folder(arguments->pdata[i]);
        bool apart = folder && !*folder && i + 1 < arguments->len;
        if (folder && stand_ins_is_cuda_folder(apart ? arguments->pdata[i + 1] : folder))
            g_ptr_array_remove_range(arguments, i, 1 + apart);
        else
            i++;
    }
}

void compiler_add_amd_stand_ins(GPtrArray *arguments)
{
    g_autofree char *shipped = paths_data("kernels/include/amd");
    g_ptr_array_add(arguments, g_strconcat("-idirafter", shipped, NULL));
    g_ptr_array_add(arguments, g_strconcat("-isystem", shipped, "/cuda", NULL));
}

void compiler_add_words(GPtrArray *arguments, const char *words)
{
    g_auto(GStrv) split = g_strsplit(words, " ", -1);
    for (char **word = split; *word; word++)
        g_ptr_array_add(arguments, g_strdup(*word));
}

int compiler_read_macro(const char *header, const char *name)
{
    g_autofree char *text = NULL;
    g_autofree char *definition = g_strdup_printf("#define %s ", name);
    const char *found =
        g_file_get_contents(header, &text, NULL, NULL) ? strstr(text, definition) : NULL;
    return found ? (int)g_ascii_strtoll(found + strlen(definition), NULL, 10) : 0;
}

bool compiler_capture(const char *const *arguments, char **output)
{
    g_autofree char *out = NULL;
    g_autofree char *err = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    /* Leaving descriptors alone lets GLib use posix_spawn: forking a GPU's process is slow. */
    if (!g_spawn_sync(NULL, (char **)arguments, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &out, &err,
                      &status, &failure)) {
        *output = g_strdup_printf("error: %s\n", failure->message);
        return false;
    }
    /* That says nothing of the source, so no other way to build it may be tried and then cached. */
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        raise(SIGKILL);
    g_autofree char *death =
        WIFSIGNALED(status)
            ? g_strdup_printf("error: %s died: %s\n", arguments[0], g_strsignal(WTERMSIG(status)))
            : NULL;
    *output = g_strconcat(out, err, death, NULL);
    return status == 0;
}

static GMatchInfo *find(const char *pattern, const char *output)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, output, 0, &match) ? g_steal_pointer(&match) : NULL;
}

static int fetch_number(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

bool compiler_is_generated(const char *file)
{
    const char *scratch = g_get_tmp_dir();
    return !g_file_test(file, G_FILE_TEST_IS_REGULAR) ||
           (strstr(scratch, "/hiplens-") && g_str_has_prefix(file, scratch));
}

/* An error inside a template of ROCm's or of the standard library is caused by how the user's file
 * instantiates it. This finds that instantiation. */
static GMatchInfo *find_use(const GMatchInfo *placed, const char *output)
{
    g_autofree char *file = g_match_info_fetch(placed, 1);
    if (!g_regex_match_simple("/include/(hip|c\\+\\+)/", file, G_REGEX_RAW, 0))
        return NULL;
    return find("^(?!.*/include/(?:hip|c\\+\\+)/)(\\S.*?):(\\d+):(\\d+): note: .* requested here$",
                output);
}

bool compiler_error(const char *output, const Source *source, Error **error)
{
    g_autoptr(GMatchInfo) placed = find(PLACED_ERROR, output);
    if (!placed) {
        g_autoptr(GMatchInfo) bare = find("(?:error|fatal|ERROR) *: *(.+)$", output);
        if (!bare)
            bare = find("^(.+)$", output);
        g_autofree char *text = bare ? g_match_info_fetch(bare, 1) : g_strdup("it gave no reason");
        return error_set(error, source->location, "the compiler failed: %s", text);
    }
    g_autofree char *text = g_match_info_fetch(placed, 4);
    g_autoptr(GMatchInfo) use = find_use(placed, output);
    const GMatchInfo *at = use ? use : placed;
    g_autofree char *file = g_match_info_fetch(at, 1);
    if (!compiler_is_generated(file)) {
        g_autofree char *path = g_canonicalize_filename(file, NULL);
        SourceLocation location = {.file = g_intern_string(path),
                                   .line = fetch_number(at, 2),
                                   .column = fetch_number(at, 3)};
        return error_set(error, location, "%s", text);
    }
    g_autofree char *shown = paths_display(source->path);
    if (strcmp(file, COMPILER_ENTRY_FILE) != 0)
        return error_set(error, source->location, "cannot compile %s: %s", shown, text);

    error_set(error, source->location, NO_SUCH_ENTRY " %s: %s", shown, text);
    return error_advise(error,
                        "check that the file defines it and does not overload it, and write its "
                        "name as C++ would, with its namespace and every template argument");
}

GArray *compiler_error_locations(const char *output)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(SourceLocation));
    g_autoptr(GRegex) regex = g_regex_new(PLACED_ERROR, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match(regex, output, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        g_autofree char *file = g_match_info_fetch(match, 1);
        SourceLocation location = {.file = g_intern_string(file),
                                   .line = fetch_number(match, 2),
                                   .column = fetch_number(match, 3)};
        g_array_append_val(places, location);
    }
    return places;
}

bool compiler_blames_entry(const char *output)
{
    g_autoptr(GArray) places = compiler_error_locations(output);
    return places->len &&
           g_str_equal(g_array_index(places, SourceLocation, 0).file, COMPILER_ENTRY_FILE);
}

bool compiler_is_entry_error(const Error *error)
{
    return error && g_str_has_prefix(error->message, NO_SUCH_ENTRY);
}

char *compiler_missing_header(const char *output)
{
    g_autoptr(GMatchInfo) match =
        find("error: (?|'(.+)' file not found|(.+): No such file or directory)$", output);
    return match ? g_match_info_fetch(match, 1) : NULL;
}

char *compiler_scratch_path(const char *suffix)
{
    return g_strdup_printf("%s/hiplens-unit-%d.%s", g_get_tmp_dir(), getpid(), suffix);
}

char *compiler_take_product(const char *suffix, gsize *size)
{
    g_autofree char *path = compiler_scratch_path(suffix);
    char *data = NULL;
    g_file_get_contents(path, &data, size, NULL);
    unlink(path);
    return data;
}

bool compiler_is_cuda(const Source *source)
{
    return g_str_has_suffix(source->path, ".cu") || g_str_has_suffix(source->path, ".cuh");
}

char *compiler_absolute_path(const char *path)
{
    g_autofree char *current = g_get_current_dir();
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(current, path, NULL);
}

static void add_dependency(GPtrArray *files, GString *word)
{
    if (word->len && !compiler_is_generated(word->str)) {
        char *path = compiler_absolute_path(word->str);
        if (g_ptr_array_find_with_equal_func(files, path, g_str_equal, NULL))
            g_free(path);
        else
            g_ptr_array_add(files, path);
    }
    g_string_truncate(word, 0);
}

void compiler_add_dependency_file(GPtrArray *arguments, const char *path)
{
    compiler_add_words(arguments, "-Xclang -MT -Xclang unit -Xclang -dependency-file -Xclang");
    g_ptr_array_add(arguments, g_strdup(path));
}

char **compiler_read_dependencies(const char *path)
{
    GPtrArray *files = g_ptr_array_new();
    g_autofree char *rule = NULL;
    g_autoptr(GString) word = g_string_new(NULL);
    const char *next = g_file_get_contents(path, &rule, NULL, NULL) ? strstr(rule, ": ") : NULL;
    for (next = next ? next + 1 : ""; *next; next++) {
        if ((next[0] == '\\' && (next[1] == ' ' || next[1] == '#')) ||
            (next[0] == '$' && next[1] == '$'))
            g_string_append_c(word, *++next);
        else if (g_ascii_isspace(*next) || (next[0] == '\\' && next[1] == '\n'))
            add_dependency(files, word);
        else
            g_string_append_c(word, *next);
    }
    add_dependency(files, word);
    g_ptr_array_add(files, NULL);
    return (char **)g_ptr_array_free(files, FALSE);
}
