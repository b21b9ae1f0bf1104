#include "bundle/relocation.h"

#include "base/paths.h"

#include <limits.h>
#include <string.h>

#define DELIMITERS " \t\r\n\"',;:=#()[]{}<>"

enum {
    MAX_INNER_DELIMITERS = 12, /* in one path, as in "My Project (old)" */
};

typedef struct {
    Contents *contents;
    const char *text;
    const char *folder;  /* that its ordinary paths are relative to; NULL for the current one */
    bool only_quoted;    /* it is code, so only a string that is an absolute path counts */
    bool flags_are_here; /* a path in a compiler's option is relative to the current folder */
    bool words_are_paths;
    json_t *splices;
} Scan;

size_t relocation_path_option(const char *word)
{
    static const char *const options[] = {"-I",       "-iquote",  "-isystem", "-idirafter",
                                          "-include", "-imacros", "@"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (g_str_has_prefix(word, options[i]))
            return strlen(options[i]);
    return 0;
}

static bool is_held(const Scan *scan, const char *start, size_t length, const char *folder)
{
    /* Of a template, only the folders before its first ${...} are known. */
    bool is_template = start[length] == '{' && start[length - 1] == '$';
    while (is_template && length && start[length - 1] != '/')
        length--;
    if (!length || length >= PATH_MAX)
        return false;
    g_autofree char *written = g_strndup(start, length);
    g_autofree char *path = paths_expand_home(written);
    /* `extends` may leave the suffix out. */
    static const char *const suffixes[] = {"", ".yaml", ".yml"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *candidate = g_strconcat(path, suffixes[i], NULL);
        if (contents_reach(scan->contents, candidate, folder))
            return true;
    }
    return false;
}

/* The length of the longest held path at `start`, or 0. */
static size_t measure_path(const Scan *scan, const char *start, const char *folder, int delimiters)
{
    size_t longest = 0;
    for (size_t length = strcspn(start, DELIMITERS); delimiters-- >= 0;
         length += 1 + strcspn(start + length + 1, DELIMITERS)) {
        if (is_held(scan, start, length, folder))
            longest = length;
        if (!start[length] || start[length] == '\n')
            break;
    }
    return longest;
}

/* Returns the length of the path at `start`, or 0 if there is none. */
static size_t scan_word(Scan *scan, const char *start, bool after_option)
{
    size_t length = strcspn(start, DELIMITERS);
    bool in_home = g_str_has_prefix(start, "~/");
    bool is_absolute = in_home || (*start == '/' && length > 1);
    if (scan->only_quoted && (*start != '/' || start == scan->text || !strchr("\"'<", start[-1])))
        return 0;
    bool is_here = after_option && scan->flags_are_here;
    /* In a setting a bare word is more likely a name, even if some folder has it too. */
    if (!scan->folder)
        is_here |=
            scan->words_are_paths || memchr(start, '/', length) || memchr(start, '.', length);
    bool moves = is_absolute || (is_here && *start != '/');
    length = measure_path(scan, start, is_here ? NULL : scan->folder,
                          moves || memchr(start, '/', length) ? MAX_INNER_DELIMITERS : 0);
    if (!length || !moves)
        return length;
    g_autofree char *current = g_get_current_dir();
    g_autofree char *above =
        is_absolute ? g_strdup(in_home ? g_get_home_dir() : "") : g_strconcat(current, "/", NULL);
    json_array_append_new(scan->splices,
                          json_pack("[Iis]", (json_int_t)(start - scan->text), in_home, above));
    return length;
}

static json_t *scan_text(Scan *scan)
{
    scan->splices = json_array();
    bool after_option = false;
    for (const char *at = scan->text; *(at += strspn(at, DELIMITERS));) {
        size_t option = scan->only_quoted ? 0 : relocation_path_option(at);
        after_option |= option > 0;
        at += option;
        size_t word = strcspn(at, DELIMITERS);
        /* A lone dash starts the next item of a YAML list. */
        if (word > (*at == '-')) {
            size_t path = scan_word(scan, at, after_option);
            word = MAX(word, path);
            after_option = false;
        }
        at += word;
    }
    return scan->splices;
}

json_t *relocation_in_file(Contents *contents, const char *text, const char *path, HeldRole role)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return scan_text(&(Scan){.contents = contents,
                             .text = text,
                             .folder = folder,
                             .only_quoted = role == HELD_PLAIN,
                             .flags_are_here = role == HELD_CONFIG});
}

json_t *relocation_in_setting(Contents *contents, const char *key, const char *value)
{
    return scan_text(&(Scan){.contents = contents,
                             .text = value,
                             .flags_are_here = true,
                             .words_are_paths = g_str_has_suffix(key, ".include") ||
                                                g_str_has_suffix(key, ".compile_commands")});
}

char *relocation_apply(const char *text, const json_t *splices, const char *root)
{
    g_autoptr(GString) changed = g_string_new(NULL);
    json_int_t done = 0, size = (json_int_t)strlen(text);
    for (size_t i = 0; i < json_array_size(splices); i++) {
        json_int_t offset, length;
        const char *path;
        if (json_unpack(json_array_get(splices, i), "[IIs]", &offset, &length, &path) != 0 ||
            offset < done || length < 0 || length > size - offset)
            return NULL;
        g_string_append_len(changed, text + done, offset - done);
        g_string_append_printf(changed, "%s%s", root, path);
        done = offset + length;
    }
    g_string_append(changed, text + done);
    return g_string_free(g_steal_pointer(&changed), FALSE);
}
