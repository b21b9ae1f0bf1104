/* hiplens-scan prints what libclang sees of a source's kernels as one JSON object, which
 * scaffold/kernel_list.c reads. It is a program of its own so that a crash or a hang costs one
 * error.
 *
 *     hiplens-scan TARGET SOURCE [include=FOLDER | define=NAME=VALUE | flag=FLAG | entry=ENTRY]...
 *
 * Each entry is an instance of a template to make, if it can be made. With the word `syntax` after
 * SOURCE, it prints the entries' code instead (syntax.h). */
#include "base/text.h"
#include "worker/scan/launches.h"
#include "worker/scan/parse.h"
#include "worker/scan/signature.h"
#include "worker/scan/symbolic.h"
#include "worker/scan/syntax.h"
#include "worker/scan/usage.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_SECONDS = 300
};

typedef struct {
    const Parse *parse;
    GArray *kernels;    /* of CXCursor: definitions */
    GHashTable *wanted; /* from an instance to the number of the entry that names it, plus 1 */
    Launches launches;
} Scan;

static json_t *describe_error(Error *taken)
{
    g_autoptr(Error) error = taken;
    if (!error)
        return NULL;
    return json_pack("{s:s?, s:i, s:i, s:s, s:s?}", "file", error->location.file, "line",
                     error->location.line, "column", error->location.column, "message",
                     error->message, "advice", error->advice);
}

static void note_entry(Scan *scan, CXCursor variable)
{
    CXCursor name;
    CXCursor kernel = symbolic_kernel(clang_Cursor_getVarDeclInitializer(variable), NULL, &name);
    guint64 number = g_ascii_strtoull(cursor_name(variable) + strlen(PARSE_ENTRY), NULL, 10);
    kernel = clang_getCanonicalCursor(kernel);
    if (clang_isDeclaration(kernel.kind) && kernel.kind != CXCursor_FunctionTemplate &&
        !cursor_has_failed_type(variable) && !g_hash_table_contains(scan->wanted, &kernel))
        cursor_table_insert(scan->wanted, kernel, GUINT_TO_POINTER(number + 1));
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent G_GNUC_UNUSED, void *data)
{
    Scan *scan = data;
    bool is_library = cursor_is_in_system_header(cursor);
    switch (cursor.kind) {
    case CXCursor_Namespace:
    case CXCursor_LinkageSpec:
    case CXCursor_StructDecl:
    case CXCursor_ClassDecl:
        return is_library ? CXChildVisit_Continue : CXChildVisit_Recurse;
    case CXCursor_VarDecl:
        if (g_str_has_prefix(cursor_name(cursor), PARSE_ENTRY))
            note_entry(scan, cursor);
        else if (!is_library)
            launches_read(&scan->launches, cursor);
        return CXChildVisit_Continue;
    case CXCursor_FunctionDecl:
    case CXCursor_FunctionTemplate:
    case CXCursor_CXXMethod:
    case CXCursor_Constructor:
        /* An instance whose template is only declared has no body either. */
        if (cursor_is_kernel(cursor) && clang_isCursorDefinition(cursor))
            g_array_append_val(scan->kernels, cursor);
        else if (!is_library && cursor.kind != CXCursor_FunctionTemplate)
            launches_read(&scan->launches, cursor);
        return CXChildVisit_Continue;
    default:
        return CXChildVisit_Continue;
    }
}

/* Whether C++ can name the instance, and it is the one that the file meant. */
static bool is_sound(const Scan *scan, CXCursor kernel)
{
    CXCursor canonical = clang_getCanonicalCursor(kernel);
    return g_hash_table_contains(scan->wanted, &canonical) ||
           (!g_hash_table_contains(scan->launches.failed, &canonical) &&
            !g_regex_match_simple(PARSE_UNKNOWN "|\\((lambda|unnamed)", cursor_entry(kernel), 0,
                                  0));
}

/* A launch whose template arguments clang could not settle belongs to the template. */
static json_t *find_launch(const Scan *scan, CXCursor kernel)
{
    CXCursor own = clang_getCanonicalCursor(kernel);
    CXCursor pattern = clang_getCanonicalCursor(clang_getSpecializedCursorTemplate(kernel));
    json_t *launch = g_hash_table_lookup(scan->launches.first, &own);
    return launch ? launch : g_hash_table_lookup(scan->launches.first, &pattern);
}

static json_t *describe_kernel(const Scan *scan, CXCursor kernel)
{
    CXFile file;
    unsigned line;
    clang_getExpansionLocation(clang_getCursorLocation(kernel), &file, &line, NULL, NULL);
    CXCursor canonical = clang_getCanonicalCursor(kernel);
    json_t *record =
        json_pack("{s:s, s:s, s:i, s:i, s:o, s:O*, s:o*}", "entry", cursor_entry(kernel), "file",
                  cursor_text(clang_getFileName(file)), "line", (int)line, "wanted",
                  GPOINTER_TO_INT(g_hash_table_lookup(scan->wanted, &canonical)), "usage",
                  usage_read(kernel), "launch", find_launch(scan, kernel), "error",
                  describe_error(parse_error(scan->parse, kernel)));
    if (kernel.kind == CXCursor_FunctionTemplate)
        json_object_set_new(record, "template", signature_template_parameters(kernel));
    else
        json_object_update_new(record,
                               json_pack("{s:o, s:o}", "parameters", signature_parameters(kernel),
                                         "constants", signature_constants(kernel)));
    return record;
}

static json_t *describe(const Parse *parse)
{
    g_autoptr(GArray) kernels = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    g_autoptr(GHashTable) wanted = cursor_table_new(NULL);
    g_autoptr(GHashTable) seen = cursor_table_new(NULL);
    Scan scan = {.parse = parse, .kernels = kernels, .wanted = wanted, .launches = launches_new()};
    clang_visitChildren(clang_getTranslationUnitCursor(parse->unit), visit, &scan);
    json_t *records = json_array(), *missing = json_array();
    for (guint i = 0; i < kernels->len; i++) {
        CXCursor kernel = cursor_at(kernels, i);
        if (!g_hash_table_contains(seen, &kernel) && is_sound(&scan, kernel))
            json_array_append_new(records, describe_kernel(&scan, kernel));
        cursor_table_insert(seen, kernel, NULL);
    }
    launches_clear(&scan.launches);
    for (guint i = 0; i < parse->missing->len; i++)
        json_array_append_new(missing, json_string(parse->missing->pdata[i]));
    return json_pack("{s:o, s:o, s:o*}", "kernels", records, "missing", missing, "error",
                     describe_error(parse_error(parse, clang_getNullCursor())));
}

/* The values of the arguments that start with `key`. The array is the caller's. */
static const char **values_of(char **arguments, const char *key)
{
    const char **values = g_new0(const char *, g_strv_length(arguments) + 1);
    for (int count = 0; *arguments; arguments++)
        if (g_str_has_prefix(*arguments, key))
            values[count++] = *arguments + strlen(key);
    return values;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("hiplens-scan is run by hiplens new\n", stderr);
        return 2;
    }
    alarm(MAX_SECONDS);
    g_autofree const char **includes = values_of(argv + 3, "include=");
    g_autofree const char **defines = values_of(argv + 3, "define=");
    g_autofree const char **flags = values_of(argv + 3, "flag=");
    g_autofree const char **entries = values_of(argv + 3, "entry=");
    Source source = {.path = argv[2],
                     .entries = entries,
                     .symbols = (const char *const[]){NULL},
                     .includes = includes,
                     .defines = defines,
                     .flags = flags};
    Error *error = NULL;
    g_auto(Parse) parse = {0};
    bool wants_syntax = g_strcmp0(argv[3], "syntax") == 0;
    json_auto_t *answer = parse_source(argv[1], &source, &parse, &error)
                              ? (wants_syntax ? syntax_describe : describe)(&parse)
                              : json_pack("{s:o*}", "failure", describe_error(error));
    bool written = json_dumpf(answer, stdout, JSON_COMPACT) == 0 && fflush(stdout) == 0;
    /* Taking a large file's syntax tree apart would only keep the user waiting. */
    _exit(written ? 0 : 2);
}
