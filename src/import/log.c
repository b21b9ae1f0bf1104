#include "import/log.h"

#include "config/yaml/reader.h"
#include "import/importers.h"
#include "import/topology.h"

#include <errno.h>
#include <string.h>

enum {
    LIMIT_LOG_BYTES = 256 << 20,
    LIMIT_CALL_BYTES = 16384,
};

typedef struct {
    const char *program;
    const char *profile_key; /* marks the YAML maps that it logs, or NULL */
    const char *first_word;  /* a pattern that tells a call from a mention */
    void (*import)(ToolCall *tool_call);
} Tool;

static const Tool tools[] = {
    {"rocblas-bench", "rocblas_function", "-", import_rocblas},
    {"hipblaslt-bench", "function", "-", import_hipblaslt},
    {"MIOpenDriver", NULL, "\\w+\\s+-|conv\\w*\\s*$", import_miopen},
    {"ckProfiler", NULL, "\\w+\\s+(?:\\d|--)", import_ck_profiler},
    {"tile_example_layernorm2d_fwd", NULL, "-|$", import_ck_layernorm},
    {"generate_e2e_matmul_tests.py", NULL, "-", import_iree},
    /* As they stand in IREE's build files. */
    {"", NULL, "--lhs_rhs_type", import_iree},
};

typedef struct {
    Collection *collection;
    GRegex *call;   /* has a group for each tool */
    GRegex *ending; /* what ends a shell command */
    GRegex *noise;
    Fp8Family fp8;
    Topology topology;
    SourceLocation location;
    Error **error;
} Log;

static GRegex *compile_calls(void)
{
    g_autoptr(GString) pattern = g_string_new("(?<![\\w-])(?:");
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        g_string_append_printf(pattern, "%s(%s)%s(?=%s)", i ? "|" : "", tools[i].program,
                               *tools[i].program ? "(?:\\.exe)?(?:\\s+|$)" : "",
                               tools[i].first_word);
    return g_regex_new(g_string_append_c(pattern, ')')->str, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0,
                       NULL);
}

static bool finish(Log *log, const Tool *tool, ToolCall *tool_call)
{
    tool_call->fp8 = log->fp8;
    tool->import(tool_call);
    tool_call_reject_unread(tool_call);
    return collection_add(log->collection, tool_call, log->location, log->error);
}

/* Returns how many it found, or -1. */
static int read_commands(Log *log, const char *text)
{
    g_autofree char *clean = g_regex_replace_literal(log->noise, text, -1, 0, "", 0, NULL);
    g_auto(GStrv) commands = g_regex_split(log->ending, clean, 0);
    int found = 0;
    for (char **command = commands; *command; command++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(log->call, *command, 0, &match))
            continue;
        int end;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        g_auto(GStrv) words =
            g_regex_split_simple("(?:,?\\s)+", g_strchomp(*command + end), G_REGEX_RAW, 0);
        g_autoptr(Arena) arena = arena_new();
        ToolCall *tool_call = tool_call_new(arena);
        tool_call_add_words(tool_call, words);
        if (!finish(log, &tools[g_match_info_get_match_count(match) - 2], tool_call))
            return -1;
        found++;
    }
    return found;
}

static int read_profile(Log *log, const char *text)
{
    g_autoptr(Arena) arena = arena_new();
    const char *open = strchr(text, '{');
    const char *close = strrchr(text, '}');
    if (open && close > open)
        text = arena_printf(arena, "%.*s", (int)(close + 1 - open), open);
    const YamlFile *file = reader_parse(arena, "", text, strlen(text), NULL);
    const Node *map = file && file->documents->len ? node_item(file->documents->pdata[0], 0) : NULL;
    for (const Tool *tool = tools; map && tool->profile_key; tool++) {
        if (!node_get(map, tool->profile_key) || !(node_get(map, "M") || node_get(map, "N")))
            continue;
        ToolCall *tool_call = tool_call_new(arena);
        for (int i = 0; i < map->count; i++)
            tool_call_add_option(tool_call, map->keys[i]->text,
                                 map->items[i]->text
                                     ? map->items[i]->text
                                     : arena_take(arena, node_text(map->items[i], true)));
        return finish(log, tool, tool_call) ? 1 : -1;
    }
    return 0;
}

static int read_topology(Log *log, const char *text)
{
    if (topology_read_header(&log->topology, text))
        return 1;
    if (!log->topology.base)
        return 0;
    g_autoptr(Arena) arena = arena_new();
    ToolCall *tool_call = tool_call_new(arena);
    if (!topology_import_layer(&log->topology, text, tool_call))
        return 0;
    return collection_add(log->collection, tool_call, log->location, log->error) ? 1 : -1;
}

static bool starts_with_option(const char *text)
{
    return text[0] == '-' &&
           (text[1] == '-' ? g_ascii_isalpha(text[2]) : g_ascii_isalpha(text[1]) && text[2] == ' ');
}

/* Takes a line and those that continue it: after a backslash, with another option, or indented
 * under an item of a YAML list. */
static const char *take_statement(const char *at, GString *text, int *lines)
{
    size_t indent = strspn(at, " ");
    bool item = g_str_has_prefix(at + indent, "- ");
    bool commented = at[indent] == '#';
    g_string_truncate(text, 0);
    for (*lines = 1;; ++*lines) {
        size_t length = strcspn(at, "\r\n");
        g_string_append_len(text, at, (gssize)length);
        at += length;
        at += strspn(at, "\r");
        at += *at == '\n';
        while (text->len && g_ascii_isspace(text->str[text->len - 1]))
            g_string_truncate(text, text->len - 1);
        bool escaped = g_str_has_suffix(text->str + text->len - !!text->len, "\\");
        const char *first = at + strspn(at, commented ? " \t#" : " \t\"");
        bool option = text->len && starts_with_option(first);
        at = option && commented ? first : at;
        if (!*at || !(escaped || option || (item && strspn(at, " ") > indent)))
            return at;
        g_string_truncate(text, text->len - escaped);
        g_string_append_c(text, escaped || option ? ' ' : '\n');
    }
}

static bool mentions_a_tool(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        if (strstr(text, *tools[i].program ? tools[i].program : tools[i].first_word))
            return true;
    return false;
}

static bool read_statements(Log *log, const char *at)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int lines; *at; log->location.line += lines) {
        at = take_statement(at, text, &lines);
        bool command = mentions_a_tool(text->str);
        if (command && text->len > LIMIT_CALL_BYTES)
            return error_set(log->error, log->location, "this call is past the limit of %d bytes",
                             LIMIT_CALL_BYTES);
        int found = command ? read_commands(log, text->str) : 0;
        if (!found && text->len <= LIMIT_CALL_BYTES && strstr(text->str, "function"))
            found = read_profile(log, text->str);
        if (!found && text->len <= LIMIT_CALL_BYTES)
            found = read_topology(log, text->str);
        if (found < 0)
            return false;
        if (!found && text->len)
            log->collection->unrelated += lines;
    }
    return true;
}

/* Logs hold stray bytes, and PowerShell writes them in UTF-16. */
static char *read_text(FILE *stream, SourceLocation location, Error **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[65536];
    while (bytes->len <= LIMIT_LOG_BYTES && !feof(stream) && !ferror(stream))
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, stream));
    char *text = NULL;
    if (ferror(stream))
        error_set(error, location, "cannot read it: %s", g_strerror(errno));
    else if (bytes->len > LIMIT_LOG_BYTES)
        error_set(error, location, "the log is past the limit of %d MiB", LIMIT_LOG_BYTES >> 20);
    else if (!g_str_has_prefix(bytes->str, "\xff\xfe") && !g_str_has_prefix(bytes->str, "\xfe\xff"))
        text = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    else
        text = g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
    if (!text)
        error_set(error, location, "this is not UTF-16 text, though it starts like it");
    return text;
}

/* The family of the GPUs that the log names, as hipblaslt-bench does when it starts. FP8_NONE if
 * they disagree. */
static Fp8Family fp8_named_in(const char *text)
{
    Fp8Family family = FP8_NONE;
    for (const Architecture *arch = architectures; arch->name; arch++) {
        if (arch->fp8 == FP8_NONE || !strstr(text, arch->name))
            continue;
        if (family != FP8_NONE && family != arch->fp8)
            return FP8_NONE;
        family = arch->fp8;
    }
    return family;
}

static bool fp8_of_arch(const char *name, Fp8Family *family, Error **error)
{
    const Architecture *arch = arch_find(name);
    *family = arch ? arch->fp8 : FP8_OCP;
    if (arch || arch_is_nvidia(name))
        return true;
    error_set(error, NO_LOCATION, "the fp8 family of '%.40s' is not known", name);
    return error_advise(error, "give --arch gfx942 for FNUZ, or --arch gfx950 for OCP");
}

Collection *log_import(FILE *stream, const char *name, const char *arch, Error **error)
{
    Fp8Family fp8 = FP8_NONE;
    if (arch && !fp8_of_arch(arch, &fp8, error))
        return NULL;
    SourceLocation location = {.file = g_intern_string(name)};
    g_autofree char *text = read_text(stream, location, error);
    if (!text)
        return NULL;
    if (!arch)
        fp8 = fp8_named_in(text);
    g_autoptr(Collection) collection = collection_new();
    g_autoptr(GRegex) call = compile_calls();
    g_autoptr(GRegex) ending = g_regex_new("[;|&)\\]]|\\d?>|(?<!\\S)#", G_REGEX_RAW, 0, NULL);
    /* Removes colour escapes and quotes. No value contains a space, so quotes do not matter. */
    g_autoptr(GRegex) noise = g_regex_new("\\e\\[[0-9;]*[mK]|[\"'`]", G_REGEX_RAW, 0, NULL);
    /* A quick first pass that skips validation, so that a log over the limit is rejected at
     * once. */
    g_autoptr(Collection) tally = collection_new();
    tally->trusting = true;
    Log first = {.collection = tally,
                 .call = call,
                 .ending = ending,
                 .noise = noise,
                 .fp8 = fp8,
                 .location = {location.file, 1},
                 .error = error};
    Log log = first;
    log.collection = collection;
    const char *start = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;
    return read_statements(&first, start) && read_statements(&log, start)
               ? g_steal_pointer(&collection)
               : NULL;
}
