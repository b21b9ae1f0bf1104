/* The History view: the runs so far, newest first. Enter restores a run's settings. */
#include "tui/model/history.h"
#include "tui/views/placeholder.h"
#include "tui/views/view.h"

#include <inttypes.h>

typedef struct {
    View view;
    List list;
    int64_t chosen; /* the number of the entry under the cursor, or 0 to follow the newest */
} HistoryView;

static void restore_cursor(HistoryView *history)
{
    history->list.cursor =
        history->chosen && history_count() ? history_at(0)->number - history->chosen : 0;
    history->list.cursor = MAX(MIN(history->list.cursor, history_count() - 1), 0);
}

static void remember_cursor(HistoryView *history)
{
    history->chosen = history->list.cursor ? history_at(history->list.cursor)->number : 0;
}

static void draw_entry(const State *state, Pen pen, const HistoryEntry *entry, bool roomy)
{
    const ResultSummary *summary = entry->summary;
    const VerdictStyle *verdict_style = result_summary_style(summary->verdict);
    pen_column(&pen, STYLE_FAINT, -4, text_short("%" PRId64 " ", entry->number).text);
    if (roomy) {
        g_autoptr(GDateTime) when = g_date_time_new_from_unix_local(entry->when);
        g_autofree char *clock = g_date_time_format(when, " %T  ");
        pen_text(&pen, STYLE_FAINT, clock);
    }
    pen_column(&pen, verdict_style->text, 5, verdict_style->mark);
    pen_column(&pen, STYLE_PLAIN, roomy ? -12 : -8,
               summary->elements ? text_count(summary->mismatches).text : "");
    pen_trend(&pen, history_mismatch_trend(entry));
    pen_column(&pen, STYLE_PLAIN, -12, result_summary_time_text(summary).text);
    pen_trend(&pen, history_time_trend(entry));
    pen_skip(&pen, 1);
    if (entry->edits != state->edits)
        pen_print(&pen, STYLE_ACCENT, "%s ", case_label(summary->origin));
    pen_text(&pen, STYLE_PLAIN, entry->change);
}

static void draw(void *self, State *state, Rect area, bool focused)
{
    HistoryView *history = self;
    if (!history_count()) {
        placeholder_draw_text(area, "Each run is listed here, with what changed before it.");
        return;
    }
    bool roomy = area.width >= 80;
    Pen heading = pen_next(&area);
    pen_print(&heading, STYLE_FAINT, " %3s %*s %11s  %s", "run", roomy ? 28 : 13, "wrong", " time",
              " what changed");
    int spare = (int)CLAMP(area.height - history_count(), 4, 8);
    Rect detail = rect_inset(rect_take_bottom(&area, area.height > 12 ? spare : 0), 1, 0);
    restore_cursor(history);
    int64_t end = list_frame(&history->list, area, history_count());
    for (int64_t row = history->list.top; row < end; row++)
        draw_entry(state, list_pen(&history->list, row, focused), history_at(row), roomy);

    const ResultSummary *summary = history_at(history->list.cursor)->summary;
    g_autofree char *command = result_reproduce(
        summary->origin, *summary->device ? summary->device : NULL, summary->engine_choice);
    draw_rule(&detail);
    draw_paragraph(&detail, STYLE_PLAIN, command);
    draw_paragraph(&detail, STYLE_FAINT, summary->explanation ? summary->explanation : "");
}

/* Recreates an earlier case on the current config, adding settings that revert the fields that have
 * changed in the file since. */
static Case *recreate_case(const State *state, Case *earlier)
{
    Case *selected = edit_buffer_copy_edits(earlier, state->edits->selected);
    g_autoptr(GPtrArray) then = state_fields(state, earlier);
    g_autoptr(GPtrArray) now = state_fields(state, selected);
    for (guint i = 0; i < then->len; i++) {
        const Field *old = then->pdata[i], *current = field_find(now, old->key);
        /* A field that neither version of the file sets is derived from the others. */
        if (!current || !(old->location.file || current->location.file) ||
            g_str_equal(old->written, current->written))
            continue;
        g_autoptr(Case) before = selected;
        selected = case_with(before, old->key, old->written);
    }
    return selected;
}

static void restore(HistoryView *history, State *state, const HistoryEntry *entry)
{
    const ResultSummary *summary = entry->summary, *newest = history_at(0)->summary;
    bool edited = entry->edits == history_at(0)->edits && summary->source_hash &&
                  newest->source_hash && !g_str_equal(summary->source_hash, newest->source_hash);
    state_reveal(state, entry->edits->file, entry->edits->number);
    Experiment how = result_summary_conditions(summary);
    state->run.engine = summary->engine_choice;
    history->chosen = 0;
    g_autoptr(Case) selected =
        state->edits ? recreate_case(state, summary->origin) : case_ref(summary->origin);
    if (state_open_with(state, selected, &how))
        status_show(STYLE_FAINT, "Restored the settings of run %" PRId64 "%s.", entry->number,
                    edited ? "; the kernel's source has changed since" : "");
}

static Request handle(void *self, State *state, Command command)
{
    HistoryView *history = self;
    if (!history_count())
        return UNHANDLED;
    restore_cursor(history);
    if (command == DO_OPEN)
        restore(history, state, history_at(history->list.cursor));
    else if (list_move(&history->list, command, history_count()))
        remember_cursor(history);
    else
        return UNHANDLED;
    return HANDLED;
}

static bool click(void *self, State *state G_GNUC_UNUSED, int x G_GNUC_UNUSED, int y)
{
    HistoryView *history = self;
    restore_cursor(history);
    bool again = list_click(&history->list, y, history_count());
    remember_cursor(history);
    return again;
}

const ViewOps history_view = {
    .title = "History",
    .size = sizeof(HistoryView),
    .hints = {{DO_OPEN, "restore"}},
    .draw = draw,
    .handle = handle,
    .click = click,
};
