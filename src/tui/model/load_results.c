#include "tui/model/load_results.h"

#include "report/results_file.h"
#include "report/saved_device.h"
#include "tui/term/keys.h"
#include "tui/widgets/status.h"

enum {
    /* An edit buffer for each of many thousand passes would slow the tree. */
    MAX_RESTORED_PASSES = 1000
};

typedef struct {
    TreeNode *file;      /* NULL if the config is gone */
    GHashTable *numbers; /* case id to case number plus 1 */
} CaseIndex;

static void free_index(void *data)
{
    g_hash_table_unref(((CaseIndex *)data)->numbers);
    g_free(data);
}

static TreeNode *find_file(TreeNode *root, const char *config)
{
    g_autoptr(GPtrArray) catalog = catalog_new();
    if (!catalog_add(catalog, config, NULL) || !catalog->len)
        return NULL;
    const CatalogEntry *entry = catalog->pdata[0];
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    tree_list_files(root, files);
    for (guint i = 0; i < files->len; i++) {
        if (g_str_equal(((TreeNode *)files->pdata[i])->path, entry->path))
            return files->pdata[i];
    }
    return tree_add_file(root, entry);
}

static const CaseIndex *index_of(GHashTable *indexes, TreeNode *root, const char *config)
{
    CaseIndex *index = g_hash_table_lookup(indexes, config);
    if (index)
        return index;
    index = g_new(CaseIndex, 1);
    *index = (CaseIndex){.file = *config ? find_file(root, config) : NULL,
                         .numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (index->file)
        tree_load(index->file);
    for (int64_t number = 0; index->file && number < index->file->case_count; number++) {
        g_autoptr(Case) selected = tree_case(index->file, number);
        g_hash_table_insert(index->numbers, g_strdup(case_id(selected)),
                            GSIZE_TO_POINTER(number + 1));
    }
    g_hash_table_insert(indexes, (char *)config, index);
    return index;
}

static void restore_case(const json_t *record, const char *device, EditBuffer *edits)
{
    g_autoptr(Case) plain = case_new(case_config(edits->selected), case_index(edits->selected));
    g_autoptr(Case) selected = results_file_case(record, plain, device);
    edit_buffer_change(edits, selected);
    edit_buffer_mark_saved(edits);
}

/* A case may have a result for each of several kernels or devices. Its first failure is kept. */
static void load_record(const json_t *record, TreeNode *file, int64_t number, LoadedResults *loaded)
{
    const ResultSummary *before = tree_summary(file, number);
    if (before && result_summary_is_bad(before->verdict))
        return;
    bool bad = result_summary_is_bad(record_verdict(record));
    const char *device = saved_device_choose(record, &loaded->device_note);
    if (!file->device)
        file->device = device;
    bool is_kept = !before || record_verdict(record) != VERDICT_UNSUPPORTED;
    if (bad || (is_kept && loaded->results <= MAX_RESTORED_PASSES))
        restore_case(record, device, tree_edit_buffer(file, number));
    if (bad && !loaded->file) {
        loaded->file = file;
        loaded->number = number;
    }
    g_autoptr(Case) origin = tree_case(file, number);
    ResultSummary *summary = result_summary_from_record(record, origin);
    if (is_kept)
        tree_set_summary(file, number, summary);
    result_summary_unref(summary);
}

bool load_results(TreeNode *root, const char *path, LoadedResults *loaded, Error **error)
{
    json_auto_t *all = json_array();
    if (!results_file_read(path, all, NULL, error))
        return false;
    json_auto_t *records = results_file_merge(all);
    g_autoptr(GHashTable) indexes =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_index);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const CaseIndex *index = index_of(indexes, root, record_text(record, "config"));
        int64_t number_plus_one =
            GPOINTER_TO_SIZE(g_hash_table_lookup(index->numbers, record_text(record, "case")));
        loaded->results++;
        loaded->bad += result_summary_is_bad(record_verdict(record));
        loaded->unmatched += !number_plus_one;
        if (number_plus_one)
            load_record(record, index->file, number_plus_one - 1, loaded);
    }
    return true;
}

void load_results_show_status(const LoadedResults *loaded, const char *notes)
{
    ShortString unmatched =
        text_short(" %s could not be matched to a case.", text_count(loaded->unmatched).text);
    ShortString advice = text_short(" Press %s to rerun them, %s to open the next.",
                                    keys_name(DO_RUN_FAILURES, SCOPE_CONFIGS),
                                    keys_name(DO_NEXT_FAILURE, SCOPE_CONFIGS));
    status_show(
        loaded->bad || loaded->unmatched || loaded->device_note ? STYLE_WARNING : STYLE_GOOD,
        "%sOf %s saved result%s, %s did not pass.%s%s %s", notes ? notes : "",
        text_count(loaded->results).text, text_plural(loaded->results),
        text_count(loaded->bad).text, loaded->file ? advice.text : "",
        loaded->unmatched ? unmatched.text : "", loaded->device_note ? loaded->device_note : "");
}
