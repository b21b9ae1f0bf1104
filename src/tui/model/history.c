#include "tui/model/history.h"

#include "config/edit/field.h"

#include <math.h>

enum {
    HISTORY_LIMIT = 200
};

/* A relative change in time below this is treated as noise. */
static const double time_threshold = 0.03;

static struct {
    GQueue entries;
    int64_t runs;
    const char *saved;
} history;

static void free_entry(void *data)
{
    HistoryEntry *entry = data;
    result_summary_unref(entry->summary);
    result_summary_unref(entry->before);
    g_free(entry->change);
    g_free(entry);
}

void history_close(void)
{
    g_queue_clear_full(&history.entries, free_entry);
}

void history_files_saved(const GPtrArray *paths)
{
    g_autofree char *name = g_path_get_basename(paths->pdata[0]);
    history.saved = g_intern_string(name);
}

static const char *value_of(const Case *selected, const GPtrArray *fields, const char *key)
{
    const char *value = case_setting_value(selected, key);
    if (value)
        return value;
    const Field *field = field_find(fields, key);
    return field ? field->value : "unset";
}

static void add_change(GString *text, const char *what, const char *from, const char *to)
{
    if (!g_str_equal(from, to)) {
        g_string_append_printf(text, "%s%s %s %s %s", text->len ? ", " : "", what, from,
                               theme_glyphs()->arrow, to);
    }
}

static GPtrArray *fields_of(Case *selected, const Target *target)
{
    g_autoptr(Problem) problem = problem_resolve(selected, target, NULL);
    return problem ? field_list(problem) : g_ptr_array_new();
}

static void add_settings(GString *text, const Target *target, Case *before, Case *after)
{
    if (edit_buffer_same_settings(before, after))
        return;
    g_autoptr(GPtrArray) old_fields = fields_of(before, target);
    g_autoptr(GPtrArray) new_fields = fields_of(after, target);
    int count = case_setting_count(after);
    for (int i = 0; i < count + case_setting_count(before); i++) {
        const char *key =
            (i < count ? case_setting(after, i) : case_setting(before, i - count)).key;
        if (i < count || !case_setting_value(after, key))
            add_change(text, key, value_of(before, old_fields, key),
                       value_of(after, new_fields, key));
    }
}

static char *describe_change(const Target *target, const ResultSummary *before,
                             const ResultSummary *after)
{
    if (!before)
        return g_strdup("first run");
    GString *text = g_string_new(NULL);
    if (history.saved)
        g_string_printf(text, "saved %s", history.saved);
    add_settings(text, target, before->origin, after->origin);
    if (*before->kernel && *after->kernel)
        add_change(text, "kernel", before->kernel, after->kernel);
    if (*before->device && *after->device)
        add_change(text, "device", before->device, after->device);
    if (before->engine != ENGINE_AUTO && after->engine != ENGINE_AUTO)
        add_change(text, "engine", engine_choice_names[before->engine],
                   engine_choice_names[after->engine]);
    if (before->traced != after->traced)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                               after->traced ? "traced" : "not traced");
    if (!text->len)
        g_string_append(text, "run again");
    return g_string_free(text, FALSE);
}

void history_record(const Target *target, EditBuffer *edits, ResultSummary *summary, bool amend)
{
    if (amend) {
        HistoryEntry *newest = g_queue_peek_head(&history.entries);
        g_assert(newest && newest->edits == edits);
        result_summary_unref(newest->summary);
        newest->summary = result_summary_ref(summary);
        return;
    }
    HistoryEntry *entry = g_new0(HistoryEntry, 1);
    for (GList *link = history.entries.head; link && !entry->before; link = link->next) {
        const HistoryEntry *earlier = link->data;
        if (earlier->edits == edits)
            entry->before = result_summary_ref(earlier->summary);
    }
    entry->number = ++history.runs;
    entry->when = g_get_real_time() / G_USEC_PER_SEC;
    entry->edits = edits;

    entry->summary = result_summary_ref(summary);
    entry->change = describe_change(target, entry->before, summary);
    history.saved = NULL;
    g_queue_push_head(&history.entries, entry);
    if (history.entries.length > HISTORY_LIMIT)
        free_entry(g_queue_pop_tail(&history.entries));
}

int history_count(void)
{
    return history.entries.length;
}

const HistoryEntry *history_at(int index)
{
    return g_queue_peek_nth(&history.entries, index);
}

int history_mismatch_trend(const HistoryEntry *entry)
{
    const ResultSummary *before = entry->before, *after = entry->summary;
    if (!before || !before->elements || !after->elements)
        return 0;
    return (after->mismatches > before->mismatches) - (after->mismatches < before->mismatches);
}

int history_time_trend(const HistoryEntry *entry)
{
    const ResultSummary *before = entry->before, *after = entry->summary;
    if (!before || before->device != after->device || before->engine != after->engine ||
        before->median <= 0 || after->median <= 0 ||
        fabs(after->median / before->median - 1) < time_threshold)
        return 0;
    return after->median > before->median ? 1 : -1;
}
