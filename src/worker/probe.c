#include "worker/probe.h"

#include "base/paths.h"
#include "base/text.h"
#include "worker/compiler.h"

#include <string.h>

enum {
    TABLE_SIZE = 4 << 20,
    TABLE_START = 8, /* after the count of bytes used */
};

/* As in kernels/include/worker/probe.h. A Kernel is followed by its Parameters. A Parameter or a
 * Symbol is followed by its leaves (values and pointers), and an aggregate's leaves by its bytes
 * and its members.
 */
typedef struct {
    int32_t tag;
    int32_t size;
    int32_t alignment;
    int32_t length;
    int64_t count; /* a symbol's elements, or the number that a leaf's mark is made from */
    char text[];
} Record;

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
    return words;
}

static void append_without_macros(GString *appendix, const char *text)
{
    g_autoptr(GHashTable) words = find_words(text);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(words), (GCompareFunc)strcmp);
    /* NVRTC lacks these pragmas, and no macro is needed after the probe there. */
    g_string_append(appendix, "#ifndef __CUDACC_RTC__\n");
    for (GList *word = sorted; word; word = word->next)
        g_string_append_printf(appendix, "#pragma push_macro(\"%s\")\n", (char *)word->data);
    g_string_append(appendix, "#endif\n");
    for (GList *word = sorted; word; word = word->next)
        g_string_append_printf(appendix, "#undef %s\n", (char *)word->data);
    g_string_append_printf(appendix, "%s#ifndef __CUDACC_RTC__\n", text);
    for (GList *word = sorted; word; word = word->next)
        g_string_append_printf(appendix, "#pragma pop_macro(\"%s\")\n", (char *)word->data);
    g_string_append(appendix, "#endif\n");
}

char *probe_appendix(const Source *source, Error **error)
{
    g_autofree char *path = paths_data("kernels/include/worker/probe.h");
    g_autofree char *templates = NULL;
    if (!g_file_get_contents(path, &templates, NULL, NULL)) {
        error_set(error, NOWHERE, "cannot read %s", path);
        error_advise(error, "install hiplens again");
        return NULL;
    }
    GString *appendix = g_string_new("\n#line 1 \"" COMPILER_ENTRY_FILE "\"\n");
    g_autoptr(GString) probe = g_string_new(templates);
    g_string_append_printf(probe,
                           "extern \"C\" __global__ void " PROBE_ENTRY "(char *start)\n{\n"
                           "    hiplens_types::Table table = {start, %d, %d, 0};\n"
                           "    hiplens_types::put(table, {'.', 0, 0, 0, 0}, nullptr);\n",
                           TABLE_SIZE, TABLE_START);
    for (int i = 0; source->entries[i]; i++) {
        g_string_append_printf(appendix, "typedef decltype(&%s) hiplens_kernel_type_%d;\n",
                               source->entries[i], i);
        g_string_append_printf(probe,
                               "    hiplens_types::kernel(table, hiplens_kernel_type_%d());\n", i);
    }
    for (int i = 0; source->symbols[i]; i++) {
        g_string_append_printf(appendix, "typedef decltype(%s) hiplens_symbol_type_%d;\n",
                               source->symbols[i], i);
        g_string_append_printf(probe, "    hiplens_types::symbol<hiplens_symbol_type_%d>(table);\n",
                               i);
    }
    g_string_append(probe, "}\n");
    g_string_append(appendix,
                    "#line 1 \"hiplens-probe\"\n"
                    "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Weverything\"\n"
                    "#endif\n");
    append_without_macros(appendix, probe->str);
    return g_string_free(appendix, FALSE);
}

/* The T of "... [T = const float *]", or of "... [with T = const float *]". */
static char *spelling(const Record *record)
{
    const char *start = strstr(record->text, "T = ");
    const char *end = strrchr(record->text, ']');
    GString *type =
        start && end > start ? g_string_new_len(start + 4, end - start - 4) : g_string_new("?");
    g_string_replace(type, "__nv_bool", "bool", 0);
    return g_string_free(type, FALSE);
}

static const Format *integer_format(const char *type)
{
    static const char *const words[] = {"signed", "unsigned", "char", "short", "int", "long", NULL};
    g_auto(GStrv) parts = g_strsplit(type, " ", -1);
    for (char **part = parts; *part; part++)
        if (!g_strv_contains(words, *part))
            return NULL;
    int bits = strstr(type, "char")    ? 8
               : strstr(type, "short") ? 16
               : strstr(type, "long")  ? 64
                                       : 32;
    return format_find(text_label("%si%d", strstr(type, "unsigned") ? "u" : "", bits).text);
}

static const Format *number_format(const char *type)
{
    static const char *const known[][2] = {
        {"double", "f64"},
        {"float", "f32"},
        {"__half", "f16"},
        {"_Float16", "f16"},
        {"__fp16", "f16"},
        {"__bf16", "bf16"},
        {"__hip_bfloat16", "bf16"},
        {"hip_bfloat16", "bf16"},
        {"__nv_bfloat16", "bf16"},
        {"__hip_fp8_e4m3", "f8E4M3FN"},
        {"__hip_fp8_e5m2", "f8E5M2"},
        {"__hip_fp8_e4m3_fnuz", "f8E4M3FNUZ"},
        {"__hip_fp8_e5m2_fnuz", "f8E5M2FNUZ"},
        {"__nv_fp8_e4m3", "f8E4M3FN"},
        {"__nv_fp8_e5m2", "f8E5M2"},
        {"__nv_fp8_e8m0", "f8E8M0FNU"},
        {"bool", "ui8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strcmp(type, known[i][0]) == 0)
            return format_find(known[i][1]);
    if (g_str_has_prefix(type, "hiplens::"))
        return format_find(type + strlen("hiplens::"));
    return integer_format(type);
}

/* The format and number of a vector's lanes; NULL if the type is not a vector. */
static const Format *vector_format(const char *type, int *lanes)
{
    static const struct {
        const char *type;
        const char *format;
        int lanes;
    } known[] = {
        {"dim3", "ui32", 3},
        {"__half2", "f16", 2},
        {"__hip_bfloat162", "bf16", 2},
        {"__nv_bfloat162", "bf16", 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        *lanes = known[i].lanes;
        if (strcmp(type, known[i].type) == 0)
            return format_find(known[i].format);
    }
    if (!strstr(type, "vector_"))
        return NULL;
    g_autoptr(GRegex) regex =
        g_regex_new("^(?|HIP_vector_type<(?<lane>[\\w ]+), (?<count>\\d+)"
                    "|(?<lane>[\\w ]+) __attribute__\\(\\(ext_vector_type\\((?<count>\\d+)"
                    "|(?=.* (?<lane>(?:unsigned )?\\w+)$).*__vector_size__\\((?<count>\\d+))",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, type, 0, &match))
        return NULL;
    g_autofree char *lane = g_match_info_fetch_named(match, "lane");
    g_autofree char *count = g_match_info_fetch_named(match, "count");
    *lanes = (int)g_ascii_strtoll(count, NULL, 10);
    return number_format(lane);
}

/* False for a class that cannot be seen into. */
static bool add_slots(GArray *slots, const Record *leaf, const char *type, int offset)
{
    Slot slot = {.kind = SLOT_NUMBER, .offset = offset, .format = number_format(type)};
    int lanes = 1;
    if (leaf->tag == 'p')
        slot.kind = SLOT_POINTER;
    else if (strcmp(type, "bool") == 0)
        slot.kind = SLOT_BOOLEAN;
    else if (!slot.format)
        slot.format = vector_format(type, &lanes);
    if (slot.kind == SLOT_NUMBER && !slot.format)
        return false;
    for (int i = 0; i < lanes; i++) {
        g_array_append_val(slots, slot);
        slot.member++;
        slot.offset += slot.format ? slot.format->bits / 8 : 0;
    }
    return true;
}

/* Where the leaf's mark is in an aggregate's bytes, from `offset` on; -1 for a bit-field. */
static int find_mark(const Record *bytes, const Record *leaf, const char *type, int offset)
{
    bool boolean = leaf->tag == 'v' && strcmp(type, "bool") == 0;
    char mark[8];
    memset(mark, boolean ? 1 : 0x21 + (int)(leaf->count % 0x1f), sizeof mark);
    const char *found = memmem(bytes->text + offset, MAX(bytes->length - offset, 0), mark,
                               MIN(leaf->size, (int)sizeof mark));
    return found ? (int)(found - bytes->text) : -1;
}

static const Record *after(const Record *record)
{
    return (const Record *)(record->text + (size_t)(record->length + 7) / 8 * 8);
}

/* `members` are the records after an aggregate's bytes. */
static int find_member(const Record *members, const Record *leaf)
{
    int member = -1;
    for (; members->tag == 'm' && members->count <= leaf->count; members = after(members))
        member++;
    return member;
}

/* Slots end at the first leaf that cannot be placed, so that no value lands in the wrong member. */
static void add_members(GArray *slots, const Record *leaves, const Record *bytes)
{
    int offset = 0;
    for (const Record *leaf = leaves; leaf != bytes; leaf = after(leaf)) {
        g_autofree char *type = spelling(leaf);
        guint first = slots->len;
        offset = find_mark(bytes, leaf, type, offset);
        if (offset < 0 || !add_slots(slots, leaf, type, offset))
            return;
        for (guint i = first; i < slots->len; i++)
            g_array_index(slots, Slot, i).member = find_member(after(bytes), leaf);
        offset += leaf->size;
    }
}

static Parameter read_parameter(const Record **next)
{
    const Record *head = *next;
    const Record *bytes = NULL;
    for (*next = after(head); g_ascii_islower((*next)->tag); *next = after(*next))
        if ((*next)->tag == 'b')
            bytes = *next;

    Parameter parameter = {.type = spelling(head), .size = head->size};
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    if (!bytes && after(head) != *next) {
        g_autofree char *type = spelling(after(head));
        add_slots(slots, after(head), type, 0);
    } else if (bytes && !add_slots(slots, head, parameter.type, 0)) {
        add_members(slots, after(head), bytes);
        parameter.compound = true;
    }
    parameter.compound |= slots->len != 1;
    parameter.slot_count = (int)slots->len;
    parameter.slots = (Slot *)(void *)g_array_free(slots, FALSE);
    return parameter;
}

static Signature read_signature(const Record **next)
{
    GArray *parameters = g_array_new(FALSE, FALSE, sizeof(Parameter));
    int size = 0;
    for (*next = after(*next); (*next)->tag == 'P';) {
        int alignment = (*next)->alignment;
        Parameter parameter = read_parameter(next);
        parameter.offset = (size + alignment - 1) / alignment * alignment;
        size = parameter.offset + parameter.size;
        g_array_append_val(parameters, parameter);
    }
    Signature signature = {.parameter_count = (int)parameters->len, .size = size};
    signature.parameters = (Parameter *)(void *)g_array_free(parameters, FALSE);
    return signature;
}

static void read_table(const Record *next, Program *program)
{
    GArray *signatures = g_array_new(FALSE, FALSE, sizeof(Signature));
    while (next->tag == 'K') {
        Signature signature = read_signature(&next);
        g_array_append_val(signatures, signature);
    }
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(Symbol));
    while (next->tag == 'S') {
        Symbol symbol = {.count = next->count};
        symbol.element = read_parameter(&next);
        g_array_append_val(symbols, symbol);
    }
    program->signature_count = (int)signatures->len;
    program->signatures = (Signature *)(void *)g_array_free(signatures, FALSE);
    program->symbol_count = (int)symbols->len;
    program->symbols = (Symbol *)(void *)g_array_free(symbols, FALSE);
}

bool probe_read(const Backend *backend, Module *module, int entry, Program *program, Error **error)
{
    static Address table;
    if (!table)
        table = backend->allocate(TABLE_SIZE, "the table of types", (Range){0, TABLE_SIZE}, error);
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
    if (used <= TABLE_START || used > TABLE_SIZE)
        return error_set(error, NOWHERE, "the kernels' parameters are too large to describe");
    g_autofree char *bytes = g_malloc0(used + sizeof(Record));
    if (!backend->download(bytes, table, used, error))
        return false;
    read_table(after((const Record *)(bytes + TABLE_START)), program);
    return true;
}
