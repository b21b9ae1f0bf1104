#include "tui/header.h"

#include "tui/model/history.h"
#include "verify/power.h"

#include <string.h>

enum {
    SPIN_US = 120000,
};

/* Whether the verdict in the header is stale. */
static bool is_stale(const State *state)
{
    const TreeNode *node = state->node;
    if (state_result(state))
        return state->stale_since;
    const ResultSummary *summary = state->edits ? tree_summary(node, state->edits->number) : NULL;
    return state->edits ? summary && summary->stale : node && node->stale;
}

static ShortString activity(const State *state, bool stale)
{
    const Job *job = job_queue_current(state->jobs);
    if (!job) {
        if (stale)
            return text_short("stale");
        if (state->is_unwatched)
            return text_short("unwatched");
        if (state->run.trace)
            return text_short("tracing");
        return text_short("%s", state->node && state->node->live ? "live" : "");
    }
    int64_t elapsed = g_get_monotonic_time() - job->started;
    const char *spinner = theme_glyphs()->spinner[elapsed / SPIN_US % 4];
    const char *stage = job->stage;
    if (job->total)
        return text_short("%s %s %s/%s", spinner, job->title, text_count(job->done).text,
                          text_count(job->total).text);
    if (job->title)
        return text_short("%s %s", spinner, job->title);
    if (elapsed > 2 * G_USEC_PER_SEC)
        return text_short("%s %s %d s", spinner, stage ? stage : "", (int)(elapsed / 1000000));
    return text_short("%s %s", spinner, stage ? stage : "starting");
}

static ShortString verdict_counts(const TreeNode *node)
{
    ShortString text = {""};
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (node->verdicts[verdict])
            text = text_short("%s%s%s %s", text.text, *text.text ? ", " : "",
                              text_count(node->verdicts[verdict]).text, verdict_name(verdict));
    }
    return text;
}

/* Returns the selection's verdict, or VERDICT_COUNT if it has none. Also fills in the mismatch
 * count, the time and the summary, where they exist. */
static Verdict selected_verdict(const State *state, ShortString *count, ShortString *time,
                                const ResultSummary **shown)
{
    const TreeNode *node = state->node;
    if (!node)
        return VERDICT_COUNT;
    if (node->error || state->error)
        return VERDICT_ERROR;
    if (!state->edits) {
        *count = verdict_counts(node);
        return tree_verdict(node);
    }
    const Result *result = state_result(state);
    const ResultSummary *summary =
        result ? history_at(0)->summary : tree_summary(node, state->edits->number);
    if (!summary)
        return VERDICT_COUNT;
    *shown = summary;
    *count = result_summary_count_text(summary->mismatches, summary->elements);
    if (summary->verdict == VERDICT_FAIL && !summary->mismatches && result && result->findings->len)
        *count = text_short("%s", finding_kind_name(((Finding *)result->findings->pdata[0])->kind));
    *time = result_summary_time_text(summary);
    return summary->verdict;
}

static char *title(const State *state)
{
    const TreeNode *node = state->node;
    const EditBuffer *edits = state->edits;
    if (!node || node->children)
        return g_strconcat(node ? node->name : "", node ? "/" : "", NULL);
    const char *unsaved = edits && edit_buffer_is_unsaved(edits) ? "*" : "";
    const char *label = node->label[0] == '/' ? strrchr(node->label, '/') + 1 : node->label;
    if (!edits || node->case_count == 1)
        return g_strconcat(label, unsaved, NULL);
    return g_strconcat(label, unsaved, "  ", tree_case_name(node, edits->selected), NULL);
}

static const char *device_name(const State *state)
{
    const Result *result = state_result(state);
    if (result && result->device.name[0] && !state->stale_since)
        return result->device.name;
    if (state->device_info.name[0])
        return state->device_info.name;
    return state->device ? state->device : "";
}

/* The source engine goes unnamed unless it was asked for. */
static ShortString device_and_engine(const State *state)
{
    const Result *result = state->stale_since ? NULL : state_result(state);
    EngineChoice engine = state->device_info.emulated ? state->run.engine : ENGINE_AUTO;
    if (result && result->engine == ENGINE_MACHINE)
        engine = ENGINE_MACHINE;
    if (engine == ENGINE_AUTO)
        return text_short("%s", device_name(state));
    return text_short("%s %s", device_name(state), engine_choice_names[engine]);
}

static void draw_figure(Pen *pen, Style style, ShortString text, int trend, int reserved)
{
    int width = draw_width(text.text) + 2 + (trend ? 2 : 0);
    if (!*text.text || width + reserved > pen_room(pen))
        return;
    Pen figure = *pen;
    figure.x = (pen->right -= width) + 1;
    pen_print(&figure, style, "%s ", text.text);
    pen_trend(&figure, trend);
}

void header_draw(State *state, Rect line)
{
    ShortString count = {""}, time = {""};
    const ResultSummary *summary = NULL;
    Verdict verdict = selected_verdict(state, &count, &time, &summary);
    bool fresh = state_result(state) && !state->stale_since && !state->error;
    bool outdated = is_stale(state), stale = outdated && !state->error;
    const VerdictStyle *verdict_style =
        verdict < VERDICT_COUNT ? result_summary_style(verdict) : NULL;
    ShortString word = text_short(" %s ", verdict_style ? verdict_style->word : "not run");
    g_autofree char *name = title(state);

    /* The fields are drawn from right to left. A field is dropped if it would leave no room for the
     * verdict and the name. */
    Pen pen = pen_at(line, 0);
    pen_background(&pen, STYLE_BAR);
    int reserved = strlen(word.text) + MIN(draw_width(name), 14) + 2;
    ShortString doing = activity(state, outdated);
    bool idle = !job_queue_current(state->jobs);
    draw_figure(&pen, idle && !stale && !state->is_unwatched ? STYLE_GOOD : STYLE_WARNING,
                text_short("%*s", line.width >= 110 ? 14 : 0, doing.text), 0, reserved);
    Style figures = stale ? STYLE_FAINT : STYLE_STRONG;
    draw_figure(&pen, figures, time, fresh ? history_time_trend(history_at(0)) : 0,
                reserved + strlen(count.text) + 16);
    if (summary)
        draw_figure(&pen, power_is_weak(&summary->power) && !stale ? STYLE_WARNING : STYLE_FAINT,
                    result_summary_power_text(summary), 0, reserved + strlen(count.text) + 16);
    draw_figure(&pen, figures, count, fresh ? history_mismatch_trend(history_at(0)) : 0, reserved);
    if (pen_room(&pen) < (int)strlen(word.text))
        pen_text(&pen, STYLE_STRONG, g_strstrip(word.text));
    Style badge = STYLE_FAINT;
    if (verdict_style)
        badge = stale ? STYLE_BADGE_QUIET : verdict_style->badge;
    pen_right(&pen, badge, word.text);
    draw_figure(&pen, STYLE_FAINT, device_and_engine(state), 0, 12);
    if (pen_room(&pen) > draw_width(name) + 10)
        pen_text(&pen, STYLE_HEADING, " hiplens ");
    pen_print(&pen, STYLE_STRONG, " %s", name);
}
