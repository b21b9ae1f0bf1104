#include "import/collection.h"

#include "base/text.h"
#include "config/load/builtin_paths.h"
#include "runner/runner.h"

/* The limit keeps the generated file small enough to be loaded as a config. */
enum {
    LIMIT_DISTINCT = 20000
};

typedef struct {
    const char *base;
    char *settings; /* as a YAML mapping */
    bool is_set;    /* its base has cases of its own */
    int line;
    int64_t count;
} Entry;

static void free_entry(void *data)
{
    g_free(((Entry *)data)->settings);
    g_free(data);
}

static void free_notice(void *data)
{
    g_free(((Notice *)data)->text);
    g_free(data);
}

Collection *collection_new(void)
{
    Collection *collection = g_new(Collection, 1);
    *collection = (Collection){
        .entries = g_ptr_array_new_with_free_func(free_entry),
        .notices = g_ptr_array_new_with_free_func(free_notice),
        .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .bases =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    return collection;
}

void collection_free(Collection *collection)
{
    g_ptr_array_unref(collection->entries);
    g_ptr_array_unref(collection->notices);
    g_hash_table_unref(collection->known);
    g_hash_table_unref(collection->bases);
    g_free(collection);
}

static char *mapping_of(const Imported *imported)
{
    GString *text = g_string_new("{");
    for (guint i = 0; i < imported->settings->len; i++) {
        Setting setting = g_array_index(imported->settings, Setting, i);
        g_string_append_printf(text, "%s%s: %s", i ? ", " : "", setting.key, setting.value);
    }
    return g_string_free(g_string_append_c(text, '}'), FALSE);
}

static Config *load_base(Collection *collection, const char *name, Error **error)
{
    GPtrArray *documents = g_hash_table_lookup(collection->bases, name);
    if (!documents) {
        g_autofree char *path = builtin_file(name);
        documents = config_load(path ? path : name, error);
        if (documents)
            g_hash_table_insert(collection->bases, (char *)name, documents);
    }
    return documents ? documents->pdata[0] : NULL;
}

static bool is_valid(Collection *collection, const Imported *imported, Error **error)
{
    Config *base = load_base(collection, imported->base, error);
    if (!base)
        return false;
    g_autoptr(Case) selected = case_new(base, 0);
    for (guint i = 0; i < imported->settings->len; i++) {
        Setting setting = g_array_index(imported->settings, Setting, i);
        g_autoptr(Case) before = selected;
        selected = case_with(before, setting.key, setting.value);
    }
    Target target = device_target(NULL);
    g_autoptr(Problem) problem = problem_resolve(selected, &target, error);
    return problem;
}

static char *key_of(const Imported *imported)
{
    g_autofree char *settings = mapping_of(imported);
    return g_strconcat(imported->base, settings, NULL);
}

static void add_entry(Collection *collection, const Imported *imported, int line)
{
    g_autofree char *key = key_of(imported);
    Entry *entry = g_hash_table_lookup(collection->known, key);
    if (!entry) {
        int64_t cases = config_case_count(load_base(collection, imported->base, NULL));
        entry = g_new(Entry, 1);
        *entry = (Entry){.base = imported->base,
                         .settings = mapping_of(imported),
                         .is_set = cases > 1,
                         .line = line};
        collection->cases += cases;
        g_ptr_array_add(collection->entries, entry);
        g_hash_table_insert(collection->known, g_steal_pointer(&key), entry);
    }
    entry->count++;
}

static void add_notice(Collection *collection, const char *text, int line, bool left_out)
{
    g_autofree char *key = g_strconcat("#", text, NULL);
    Notice *notice = g_hash_table_lookup(collection->known, key);
    if (!notice) {
        notice = g_new(Notice, 1);
        /* Escaped to ASCII, because YAML has non-ASCII line breaks that would end a comment. */
        *notice = (Notice){
            .text = g_strescape(text, "\"\\"), .line = line, .count = 0, .left_out = left_out};
        g_ptr_array_add(collection->notices, notice);
        g_hash_table_insert(collection->known, g_steal_pointer(&key), notice);
    }
    notice->count++;
}

bool collection_add(Collection *collection, ToolCall *tool_call, SourceLocation location,
                    Error **error)
{
    for (guint i = 0; !tool_call->objection && i < tool_call->cases->len; i++) {
        const Imported *imported = &g_array_index(tool_call->cases, Imported, i);
        g_autofree char *key = key_of(imported);
        g_autoptr(Error) invalid = NULL;
        if (!collection->trusting && !g_hash_table_contains(collection->known, key) &&
            !is_valid(collection, imported, &invalid))
            tool_call_reject(tool_call, "as %s, %s", imported->base, node_bare_message(invalid));
    }
    for (guint i = 0; !tool_call->objection && i < tool_call->cases->len; i++)
        add_entry(collection, &g_array_index(tool_call->cases, Imported, i), location.line);
    if (tool_call->objection || tool_call->remark)
        add_notice(collection, tool_call->objection ? tool_call->objection : tool_call->remark,
                   location.line, tool_call->objection);
    *(tool_call->objection ? &collection->left_out : &collection->calls) += 1;
    if (g_hash_table_size(collection->known) <= LIMIT_DISTINCT)
        return true;
    error_set(error, location, "the log is past the limit of %s different calls",
              text_count(LIMIT_DISTINCT).text);
    return error_advise(error, "import it in parts");
}

static ShortString origin_of(int line, int64_t count)
{
    return count > 1 ? text_short("line %d and %s more", line, text_count(count - 1).text)
                     : text_short("line %d", line);
}

char *collection_yaml(const Collection *collection)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < collection->notices->len; i++) {
        const Notice *notice = collection->notices->pdata[i];
        g_string_append_printf(text, "# %s%s: %s\n", notice->left_out ? "left out, " : "",
                               origin_of(notice->line, notice->count).text, notice->text);
    }
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0, documents = 0; i < collection->entries->len; i++) {
        const Entry *first = collection->entries->pdata[i];
        if (!first->is_set && !g_hash_table_add(written, (char *)first->base))
            continue;
        g_autofree char *stem = g_strdelimit(g_strdup(first->base), "/", '-');
        documents++;
        g_string_append_printf(text, "%sname: imported-%s%s\nextends: %s\n",
                               documents > 1 ? "---\n" : "", stem,
                               first->is_set ? text_short("-%u", documents).text : "", first->base);
        if (first->is_set) {
            g_string_append_printf(text, "params: %s  # %s\n", first->settings,
                                   origin_of(first->line, first->count).text);
            continue;
        }
        g_string_append(text, "cases:\n");
        for (guint j = i; j < collection->entries->len; j++) {
            const Entry *entry = collection->entries->pdata[j];
            if (g_str_equal(entry->base, first->base))
                g_string_append_printf(text, "  - %s  # %s\n", entry->settings,
                                       origin_of(entry->line, entry->count).text);
        }
    }
    return g_string_free(text, FALSE);
}
