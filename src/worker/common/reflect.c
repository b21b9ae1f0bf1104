#include "worker/common/reflect.h"

#include "base/paths.h"
#include "worker/common/compiler.h"
#include "worker/common/reflect_table.h"

#include <string.h>
#include <unistd.h>

enum {
    TABLE_SIZE = 4 << 20, /* followed by as much scratch space for the reflection kernel */
    TABLE_START = 8,      /* after the count of bytes used */
};

/* The words of `text` that a user's file could have defined as macros. */
static GHashTable *find_words(const char *text)
{
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (*text) {
        size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (g_ascii_isalpha(*text))
            g_hash_table_add(words, g_strndup(text, length));
        const char *comment_end = g_str_has_prefix(text, "/*") ? strstr(text, "*/") : NULL;
        text = comment_end ? comment_end : text + MAX(length, 1);
    }
    /* The preprocessor refuses these as the names of macros, and a config may call a field so. */
    static const char *const reserved[] = {"defined", "and",   "or",     "xor",
                                           "not",     "compl", "bitand", "bitor",
                                           "and_eq",  "or_eq", "xor_eq", "not_eq"};
    for (size_t i = 0; i < G_N_ELEMENTS(reserved); i++)
        g_hash_table_remove(words, reserved[i]);
    return words;
}

static void append_without_macros(GString *epilogue, const char *text)
{
    g_autoptr(GHashTable) words = find_words(text);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(words), (GCompareFunc)strcmp);
    /* NVRTC lacks these pragmas, and there no code that needs the macros follows the epilogue. */
    g_string_append(epilogue, "#ifndef __CUDACC_RTC__\n");
    for (GList *word = sorted; word; word = word->next)
        g_string_append_printf(epilogue, "#pragma push_macro(\"%s\")\n", (char *)word->data);
    g_string_append(epilogue, "#endif\n");
    for (GList *word = sorted; word; word = word->next)
        g_string_append_printf(epilogue, "#undef %s\n", (char *)word->data);
    g_string_append_printf(epilogue, "%s#ifndef __CUDACC_RTC__\n", text);
    for (GList *word = sorted; word; word = word->next)
        g_string_append_printf(epilogue, "#pragma pop_macro(\"%s\")\n", (char *)word->data);
    g_string_append(epilogue, "#endif\n");
}

static void append_fields(GString *code, const char *const *fields)
{
    g_string_append(code, "#ifdef _HIPLENS_FIELD\nnamespace hiplens_types {\n");
    for (int i = 0; fields && fields[i]; i++)
        g_string_append_printf(code, "_HIPLENS_FIELD(%s)\n", fields[i]);
    g_string_append(code, "template <class T> __device__ void put_named(Table &table)\n{\n");
    for (int i = 0; fields && fields[i]; i++)
        g_string_append_printf(code, "    hiplens_types::field_%s<T>(table, 0);\n", fields[i]);
    g_string_append(code, "}\n}\n#endif\n");
}

char *reflect_epilogue(const Source *source, Error **error)
{
    g_autofree char *path = paths_data("kernels/include/worker/reflect.h");
    g_autofree char *templates = NULL;
    if (!g_file_get_contents(path, &templates, NULL, NULL)) {
        error_set(error, NO_LOCATION, "cannot read %s", path);
        error_advise(error, "%s", paths_remedy(path, R_OK));
        return NULL;
    }
    GString *epilogue = g_string_new("\n#line 1 \"" COMPILER_ENTRY_FILE "\"\n");
    /* A launcher's structs are laid out by the host compiler. */
    if (source->kind == SOURCE_LAUNCHERS)
        g_string_append(epilogue, "#define _HIPLENS_CONSTANT_DEFAULTS 1\n");
    g_string_append(epilogue, source->aliases ? source->aliases : "");
    g_autoptr(GString) code = g_string_new(templates);
    append_fields(code, source->fields);
    g_string_append_printf(code,
                           "extern \"C\" __global__ void " REFLECT_ENTRY "(char *start)\n{\n"
                           "    hiplens_types::Table table = {start, %d, %d, 0};\n"
                           "    *(int *)start = table.used;\n",
                           TABLE_SIZE, TABLE_START);
    for (int i = 0; source->entries[i]; i++) {
        g_string_append_printf(epilogue, "typedef decltype(&%s) hiplens_kernel_type_%d;\n",
                               source->entries[i], i);
        g_string_append_printf(code,
                               "    hiplens_types::kernel(table, hiplens_kernel_type_%d());\n", i);
    }
    for (int i = 0; source->symbols[i]; i++) {
        g_string_append_printf(epilogue, "typedef decltype(%s) hiplens_symbol_type_%d;\n",
                               source->symbols[i], i);
        g_string_append_printf(code,
                               "    hiplens_types::describe<hiplens_symbol_type_%d>(table);\n", i);
    }
    g_string_append(code, "}\n");
    g_string_append(epilogue,
                    "#line 1 \"hiplens-reflect\"\n"
                    "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Weverything\"\n"
                    "#endif\n");
    append_without_macros(epilogue, code->str);
    return g_string_free(epilogue, FALSE);
}

bool reflect_read(const Backend *backend, Module *module, int entry, Program *program,
                  Error **error)
{
    static Address table;
    if (!table)
        table = backend->allocate(2L * TABLE_SIZE, "the table of types",
                                  (Range){.offset = 0, .size = 2L * TABLE_SIZE}, error);
    Step launch = {.kind = STEP_LAUNCH,
                   .entry = entry,
                   .grid = {1, 1, 1},
                   .block = {1, 1, 1},
                   .arguments = &table,
                   .size = sizeof table};
    int32_t used = 0;
    if (!table || !backend->submit(module, &launch, error) || !backend->finish(error) ||
        !backend->download(&used, table, sizeof used, error))
        return false;
    if (used < TABLE_START || used > TABLE_SIZE)
        return error_set(error, NO_LOCATION, "the kernels' parameters are too large to describe");
    g_autofree char *bytes = g_malloc0(used);
    if (!backend->download(bytes, table, used, error))
        return false;
    reflect_table_read(bytes + TABLE_START, used - TABLE_START, program);
    return true;
}
