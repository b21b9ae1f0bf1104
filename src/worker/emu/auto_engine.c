/* What is remembered is the text of the line that was refused. The choice holds for as long as the
 * file has such a line, so an edit elsewhere keeps it, and an edit that removes the cause ends it.
 * A refusal with no line holds until one of the files changes. */
#include "worker/emu/auto_engine.h"

#include "device/protocol.h"
#include "worker/common/cache.h"
#include "worker/emu/frontend/frontend.h"
#include "worker/emu/machine/machine_engine.h"
#include "worker/emu/source/compile/translate.h"
#include "worker/emu/source/source_engine.h"

#include <string.h>

/* The keys of units that were refused in a launch and have not been built since. The rerun depends
 * on this and not on the cache, which may be read-only. */
static GHashTable *awaiting_rerun;

static char *refusal_key(const Architecture *arch, const Unit *unit)
{
    g_autofree char *input = frontend_key(arch->name, unit, CLANG_BITCODE);
    return g_strconcat("refused ", translate_key(), input, NULL);
}

/* Each without its indentation; none if the file cannot be read. */
static char **read_lines(const char *path)
{
    g_autofree char *text = NULL;
    bool readable = path && g_file_get_contents(path, &text, NULL, NULL);
    char **lines = g_strsplit(readable ? text : "", "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    return lines;
}

static void remember(const char *key, SourceLocation location, const char *const *files,
                     gint64 started)
{
    g_auto(GStrv) lines = read_lines(location.file);
    bool has_line = location.line > 0 && (guint)location.line <= g_strv_length(lines);
    g_autoptr(json_t) evidence = protocol_pack_texts((const char *const[]){
        has_line ? location.file : NULL, has_line ? lines[location.line - 1] : NULL, NULL});
    char *text = json_dumps(evidence, JSON_COMPACT);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    if (files && !cache_files_changed(files, started))
        cache_store(key, has_line ? (const char *const[]){NULL} : files, started, bytes, "");
}

static bool was_refused(const char *key)
{
    if (awaiting_rerun && g_hash_table_remove(awaiting_rerun, key))
        return true;
    g_autoptr(GBytes) bytes = cache_find(key, NULL, NULL);
    if (!bytes)
        return false;
    g_autoptr(json_t) packed =
        json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    g_auto(GStrv) evidence = protocol_texts(packed);
    if (!evidence[0])
        return true;
    g_auto(GStrv) lines = read_lines(evidence[0]);
    return g_strv_contains((const char *const *)lines, evidence[1]);
}

static void advise_machine(Error *refusal)
{
    error_advise(&refusal, "use --engine machine, or auto");
}

static Code *build_with_source_engine(const Architecture *arch, const Unit *unit, char ***files,
                                      Error **error)
{
    Error *failure = NULL;
    Code *code = NULL;
    if (unit->source->kind == SOURCE_OBJECT)
        error_set_kind(&failure, ERROR_UNSUPPORTED, unit->source->location,
                       "the source engine cannot run a code object");
    else
        code = source_engine.build(arch, unit, false, files, &failure);
    if (code)
        return code;
    if (failure->kind == ERROR_UNSUPPORTED)
        advise_machine(failure);
    error_pass(error, &failure);
    return NULL;
}

Code *auto_engine_build(const Architecture *arch, const Unit *unit, char ***files, Error **error)
{
    const Source *source = unit->source;
    if (source->engine == ENGINE_SOURCE)
        return build_with_source_engine(arch, unit, files, error);
    if (source->engine == ENGINE_MACHINE || source->kind == SOURCE_OBJECT)
        return machine_engine.build(arch, unit, false, files, error);

    g_autoptr(GString) printed = g_string_new(NULL);
    Unit twice = *unit;
    twice.printed = printed;
    g_autofree char *key = refusal_key(arch, unit);
    if (!was_refused(key)) {
        gint64 started = g_get_real_time();
        g_autoptr(Error) failure = NULL;
        Code *code = source_engine.build(arch, &twice, false, files, &failure);
        if (code)
            return code;
        if (failure->kind != ERROR_UNSUPPORTED) {
            error_pass(error, &failure);
            return NULL;
        }
        remember(key, failure->location, (const char *const *)*files, started);
        g_clear_pointer(files, g_strfreev);
        if (unit->notes)
            g_string_truncate(unit->notes, 0);
    }
    return machine_engine.build(arch, &twice, false, files, error);
}

void auto_engine_refused(const Architecture *arch, const Unit *unit, const char *const *files,
                         gint64 started, Error *refusal)
{
    if (unit->source->engine == ENGINE_SOURCE) {
        advise_machine(refusal);
        return;
    }
    if (!awaiting_rerun)
        awaiting_rerun = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *key = refusal_key(arch, unit);
    remember(key, refusal->location, files, started);
    g_hash_table_add(awaiting_rerun, key);
    refusal->kind = ERROR_RERUN;
}
