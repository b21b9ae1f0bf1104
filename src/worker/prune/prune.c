#include "worker/prune/prune.h"

#include "base/paths.h"
#include "base/text.h"
#include "worker/common/compiler.h"
#include "worker/common/includes.h"
#include "worker/prune/conditions.h"

#include <glib/gstdio.h>
#include <string.h>

enum {
    MAX_UNKNOWN_HEADERS = 32,
    MAX_COMPILES = 8,
    NAMES_SHOWN = 6, /* for each file */
};

/* Two temporary include folders. One is searched before the system's, to hide NVIDIA's headers. The
 * other is searched last, so that an installed library wins over its stand-in. */
typedef struct {
    char *first;
    char *last;
    GPtrArray *written; /* paths */
    bool hides;
} StandIns;

static void stand_ins_clear(StandIns *stand_ins)
{
    for (guint i = 0; i < stand_ins->written->len; i++)
        g_unlink(stand_ins->written->pdata[i]);
    g_ptr_array_unref(stand_ins->written);
    g_free(stand_ins->first);
    g_free(stand_ins->last);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StandIns, stand_ins_clear)

static bool write_stand_in(StandIns *stand_ins, const char *folder, const char *header)
{
    if (g_path_is_absolute(header) || strstr(header, ".."))
        return false;
    char *path = g_build_filename(folder, header, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_ptr_array_add(stand_ins->written, path);
    return g_mkdir_with_parents(parent, 0700) == 0 &&
           g_file_set_contents_full(path, stand_ins_text(header), -1, G_FILE_SET_CONTENTS_NONE,
                                    0600, NULL);
}

static StandIns stand_ins_new(void)
{
    g_autofree char *folder = compiler_scratch_path("stand-ins");
    return (StandIns){.first = g_build_filename(folder, "first/", NULL),
                      .last = g_build_filename(folder, "last/", NULL),
                      .written = g_ptr_array_new_with_free_func(g_free)};
}

static void hide_nvidia(StandIns *stand_ins, char **headers)
{
    for (; *headers; headers++)
        if (**headers && stand_ins_must_hide(*headers))
            stand_ins->hides |= write_stand_in(stand_ins, stand_ins->first, *headers);
}

/* Each missing header stops the preprocessor, so all that may be missing get stand-ins in one pass.
 * A header that the source tests with __has_include must stay missing until it is included. */
static void provide_libraries(StandIns *stand_ins, char **headers, const Includes *includes)
{
    for (; *headers; headers++)
        if (stand_ins_library(*headers) && !strstr(includes->asked->str, *headers))
            write_stand_in(stand_ins, stand_ins->last, *headers);
}

/* NULL if the text cannot be preprocessed, with the reason in *output. */
static char *preprocess(const Pruning *pruning, StandIns *stand_ins, char **output)
{
    g_autofree char *text = g_strconcat(pruning->head, SLICE_MARK "\n", pruning->rest, NULL);
    worker_announce("preprocessing");
    char *options[] = {"-isystem", stand_ins->first, "-idirafter", stand_ins->last, NULL};
    for (int i = 0; i <= MAX_UNKNOWN_HEADERS; i++) {
        g_clear_pointer(output, g_free);
        char *preprocessed = pruning->preprocess(pruning->context, text, options, output);
        g_autofree char *header = preprocessed ? NULL : compiler_missing_header(*output);
        if (!header || !write_stand_in(stand_ins, stand_ins->last, header))
            return preprocessed;
    }
    return NULL;
}

static void add_once(GPtrArray *list, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(list, text, g_str_equal, NULL))
        g_ptr_array_add(list, g_strdup(text));
}

/* Sorts the files that the preprocessor entered into the user's files and the replaced headers. */
static void list_files(const Slice *slice, const StandIns *stand_ins, GPtrArray *files,
                       GPtrArray *missing)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < slice->tokens->directives->len; i++) {
        Origin origin = tokens_directive(slice->tokens, i)->origin;
        if (!g_hash_table_add(seen, (char *)origin.path))
            continue;
        const char *folder =
            g_str_has_prefix(origin.path, stand_ins->first) ? stand_ins->first : stand_ins->last;
        if (g_str_has_prefix(origin.path, folder))
            add_once(missing, origin.path + strlen(folder) + (origin.path[strlen(folder)] == '/'));
        else if (slice_is_users(slice, origin))
            g_ptr_array_add(files, compiler_absolute_path(origin.path));
    }
}

static const char *first_unknown(const GPtrArray *missing)
{
    for (guint i = 0; i < missing->len; i++)
        if (!stand_ins_library(missing->pdata[i]))
            return missing->pdata[i];
    return NULL;
}

/* Fails if a missing header of the user's own could overload or specialise something that the
 * kernel uses. The kernel would compile without it, but to different code. */
static bool check_unknown(const Slice *slice, const char *header, Error **error)
{
    for (guint i = 0; header && i < slice->declarations->len; i++) {
        const Declaration *declaration = slice_declaration(slice, i);
        const Token *first = tokens_at(slice->tokens, declaration->first);
        if (slice->uses[i] != USE_NEEDED || declaration->is_kernel || !declaration->names->len ||
            !(declaration->is_template || declaration->is_function) ||
            first->start < slice->start || !slice_is_users(slice, first->origin))
            continue;
        error_set(error, (SourceLocation){.file = first->origin.path, .line = first->line},
                  "%s was not found, and could overload or specialise %s, which the kernel uses",
                  header, (char *)declaration->names->pdata[0]);
        return error_advise(error, "add the header's folder to 'include'; if only host code needs "
                                   "it, an empty file of that name will do");
    }
    return true;
}

static void append_list(GString *text, const GPtrArray *items, guint most)
{
    for (guint i = 0; i < MIN(items->len, most); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)items->pdata[i]);
    if (items->len > most)
        g_string_append_printf(text, " and %u more", items->len - most);
    g_string_append_c(text, '\n');
}

/* A line for each file that loses something; "" if none does. */
static GString *describe_cuts(const Slice *slice)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GHashTable) cuts =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < slice->declarations->len; i++) {
        const Declaration *declaration = slice_declaration(slice, i);
        const Token *first = tokens_at(slice->tokens, declaration->first);
        if (!slice_cuts(slice, i) || !slice_is_users(slice, first->origin))
            continue;
        char *path = (char *)first->origin.path;
        if (!g_hash_table_contains(cuts, path)) {
            g_hash_table_insert(cuts, path, g_ptr_array_new_with_free_func(g_free));
            g_ptr_array_add(paths, path);
        }
        add_once(g_hash_table_lookup(cuts, path), declaration->names->len
                                                      ? declaration->names->pdata[0]
                                                      : text_short("line %d", first->line).text);
    }
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < paths->len; i++) {
        bool is_source = g_str_equal(paths->pdata[i], slice->source->path);
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        g_string_append_printf(text, "  %s: ", name);
        append_list(text, g_hash_table_lookup(cuts, paths->pdata[i]),
                    is_source ? G_MAXUINT : NAMES_SHOWN);
    }
    return text;
}

static void write_notes(const Slice *slice, const GPtrArray *missing, const char *refusal,
                        GString *notes)
{
    g_autoptr(GPtrArray) lost = g_ptr_array_new();
    for (guint i = 0; i < missing->len; i++)
        if (!stand_ins_is_short_name(missing->pdata[i]))
            g_ptr_array_add(lost, missing->pdata[i]);
    if (lost->len) {
        g_string_append(notes, "note: compiled without these headers: ");
        append_list(notes, lost, G_MAXUINT);
    } else if (!missing->len) {
        g_autoptr(Error) reason = NULL;
        compiler_error(refusal, slice->source, &reason);
        g_clear_pointer(&reason->advice, g_free);
        g_autofree char *text = error_format(reason);
        g_string_append_printf(notes, "note: the whole file does not compile: %s\n", text);
    }
    g_autoptr(GString) cuts = describe_cuts(slice);
    if (cuts->len)
        g_string_append_printf(notes, "note: left out, since the kernel does not use them:\n%s",
                               cuts->str);
}

/* The names on a line that a library's header could declare, such as at::native::gelu. */
static void add_library_names(const Slice *slice, SourceLocation location, const char *header,
                              GPtrArray *names)
{
    const Tokens *tokens = slice->tokens;
    for (int at = 0; at < tokens_count(tokens); at++) {
        const Token *token = tokens_at(tokens, at);
        if (token->line != location.line || token->origin.path != location.file ||
            !token->is_name || !stand_ins_could_define(header, token->text))
            continue;
        /* A variable may have a namespace's name. */
        if (stand_ins_is_namespace(token->text) &&
            !g_str_equal(tokens_at(tokens, at + 1)->text, "::"))
            continue;
        while (g_str_equal(tokens_at(tokens, at + 1)->text, "::"))
            at += 2;
        g_autofree char *name =
            g_strndup(tokens->text + token->start, tokens_at(tokens, at)->end - token->start);
        add_once(names, name);
    }
}

/* Names the missing header that could have declared the subject of a compiler error. The subject is
 * the name that the compiler quotes, or else a name on the error's line. */
static bool explain_failure(const char *output, const Slice *slice, const GPtrArray *missing,
                            Error **error)
{
    g_autoptr(Error) reason = NULL;
    compiler_error(output, slice->source, &reason);
    g_auto(GStrv) quoted = g_strsplit_set(reason->message, "'\"", -1);
    bool undeclared = g_regex_match_simple(
        "undeclared|unknown type|no (member|type|template) named|is undefined|has no member|"
        "class or namespace name|declaration is incompatible",
        reason->message, G_REGEX_RAW, 0);
    for (guint i = 0; undeclared && !reason->advice && i < missing->len; i++) {
        const char *header = missing->pdata[i];
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        if (stand_ins_library(header))
            add_library_names(slice, reason->location, header, names);
        else if (g_strv_length(quoted) > 1)
            add_once(names, quoted[1]);
        g_ptr_array_add(names, NULL);
        g_autofree char *listed = g_strjoinv(", ", (char **)names->pdata);
        if (*listed)
            error_advise(&reason,
                         "%s may come from %s, which was not found or is not for this GPU: add the "
                         "header's folder to 'include'",
                         listed, header);
    }
    return error_pass(error, &reason);
}

static void announce_compiling(const Pruning *pruning, const char *stage)
{
    worker_announce(*pruning->unit->source->entries ? stage : "listing kernels");
}

static bool compile_slice(const Pruning *pruning, Slice *slice, char **output)
{
    announce_compiling(pruning, "compiling device code");
    for (int i = 0; i < MAX_COMPILES; i++) {
        g_autoptr(GString) text = g_string_new(pruning->head);
        /* Pruning leaves host functions without bodies and variables without uses, so those
         * warnings are turned off. */
        g_string_append(text, pruning->nvidia
                                  ? "#pragma nv_diag_suppress 114, 177, 550, 821, 1444\n"
                                  : "#pragma clang diagnostic ignored \"-Wundefined-inline\"\n"
                                    "#pragma clang diagnostic ignored \"-Wundefined-internal\"\n"
                                    "#pragma clang diagnostic ignored \"-Wunused\"\n"
                                    "#pragma clang diagnostic ignored \"-Wparentheses\"\n");
        slice_write(slice, text);
        g_clear_pointer(output, g_free);
        if (pruning->compile(pruning->context, text->str, output))
            return true;
        g_autoptr(GArray) places = compiler_error_locations(*output);
        if (!slice_drop_failures(slice, places))
            break;
    }
    return false;
}

static bool compile_whole(const Pruning *pruning, char **output)
{
    announce_compiling(pruning, "compiling");
    g_autofree char *text = g_strconcat(pruning->head, pruning->rest, NULL);
    g_clear_pointer(output, g_free);
    return pruning->compile(pruning->context, text, output);
}

static bool same_first_error(const char *output, const char *other)
{
    g_autoptr(GArray) left = compiler_error_locations(output);
    g_autoptr(GArray) right = compiler_error_locations(other);
    return left->len && right->len &&
           g_array_index(left, SourceLocation, 0).file ==
               g_array_index(right, SourceLocation, 0).file &&
           g_array_index(left, SourceLocation, 0).line ==
               g_array_index(right, SourceLocation, 0).line;
}

/* No header is missing, and *output says why the whole does not compile. */
static bool compile_without_errors(const Pruning *pruning, Slice *slice, char **output)
{
    g_autoptr(GString) cuts = describe_cuts(slice);
    g_autofree char *pruned = NULL;
    if ((!cuts->len && *slice->source->entries) || slice->tokens->unmatched >= 0)
        return false;
    bool compiled = compile_slice(pruning, slice, &pruned);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    if (compiled && pruning->unit->notes)
        write_notes(slice, none, *output, pruning->unit->notes);
    /* The whole file's diagnostics have the right columns, and see a typo that hid the entry. */
    if (compiled || !(same_first_error(*output, pruned) || compiler_blames_entry(pruned))) {
        g_free(*output);
        *output = g_steal_pointer(&pruned);
    }
    return compiled;
}

static bool compile_without_headers(const Pruning *pruning, Slice *slice, const GPtrArray *missing,
                                    char **output, Error **error)
{
    /* A compiler would blame the host code before it, or else the missing header. */
    if (slice->tokens->unmatched >= 0) {
        const Token *bracket = tokens_at(slice->tokens, slice->tokens->unmatched);
        g_free(*output);
        *output = g_strdup("");
        error_set(error, (SourceLocation){.file = bracket->origin.path, .line = bracket->line},
                  "this %s has no match", bracket->text);
        return error_advise(error, "look for a bracket that is missing or extra, here or nearby");
    }
    if (!compile_slice(pruning, slice, output))
        return explain_failure(*output, slice, missing, error);
    if (!conditions_check(slice, missing, error) ||
        !check_unknown(slice, first_unknown(missing), error))
        return false;
    if (pruning->unit->notes)
        write_notes(slice, missing, NULL, pruning->unit->notes);
    return true;
}

static bool names_a_library(char **headers)
{
    for (; *headers; headers++)
        if (stand_ins_library(*headers))
            return true;
    return false;
}

bool prune_compile(const Pruning *pruning, char **output, char ***files, Error **error)
{
    const Source *source = pruning->unit->source;
    g_auto(Includes) includes = includes_scan(source, NULL);
    g_auto(GStrv) outside = g_strsplit(includes.outside->str, "\n", -1);
    g_auto(StandIns) stand_ins = stand_ins_new();
    if (!pruning->nvidia)
        hide_nvidia(&stand_ins, outside);
    *output = NULL;
    /* A compiler that misses a header still reads the rest, which takes longer than finding out. */
    bool likely_whole = !stand_ins.hides && !names_a_library(outside);
    if (likely_whole && compile_whole(pruning, output))
        return true;
    if (likely_whole && compiler_blames_entry(*output))
        return false;

    provide_libraries(&stand_ins, outside, &includes);
    g_autofree char *refusal = NULL;
    char *preprocessed = preprocess(pruning, &stand_ins, &refusal);
    g_autoptr(Slice) slice = preprocessed ? slice_new(preprocessed, source) : NULL;
    if (!preprocessed) {
        g_free(*output);
        *output = g_steal_pointer(&refusal);
    }
    if (!slice)
        return !*output && compile_whole(pruning, output);

    g_autoptr(GPtrArray) read = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
    list_files(slice, &stand_ins, read, missing);
    g_ptr_array_add(read, NULL);
    *files = g_strdupv((char **)read->pdata);
    if (missing->len)
        return compile_without_headers(pruning, slice, missing, output, error);
    if (!likely_whole && compile_whole(pruning, output))
        return true;
    return !compiler_blames_entry(*output) && compile_without_errors(pruning, slice, output);
}
