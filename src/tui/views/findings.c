/* The Findings view: the run's findings, best first. Enter goes to a finding's source line or
 * element. */
#include "tui/heatmap/selection.h"
#include "tui/views/experiment.h"
#include "tui/views/placeholder.h"
#include "tui/views/view.h"
#include "verify/power.h"

enum {
    TEXT_WIDTH_LIMIT = 110,
    VISIBLE_LIMIT = 64,
};

typedef struct {
    View view;
    List list; /* one row for each finding, however tall */
    int64_t serial;
    int ends[VISIBLE_LIMIT]; /* the screen line below each visible finding */
    int shown;
    const Finding *visited; /* the last one opened; never dereferenced */
} FindingsView;

static const Result *result_with_findings(FindingsView *findings, const State *state)
{
    const Result *result = state_result(state);
    if (findings->serial != state->result_serial)
        findings->list = (List){0};
    findings->serial = state->result_serial;
    if (!result || !result->findings->len)
        return NULL;
    findings->list.cursor = MIN(findings->list.cursor, result->findings->len - 1);
    return result;
}

static const Finding *current(FindingsView *findings, const State *state)
{
    const Result *result = result_with_findings(findings, state);
    return result ? result->findings->pdata[findings->list.cursor] : NULL;
}

/* The finding whose experiment would be run: the one under the cursor if this view is shown, else
 * the first that has an experiment. Failing that, the stronger test that a weak pass offers. */
static const Finding *with_experiment(FindingsView *findings, const State *state)
{
    const Result *result = result_with_findings(findings, state);
    for (guint i = 0; result && i < result->findings->len; i++) {
        const Finding *finding = result->findings->pdata[i];
        if (finding_has_experiment(finding) &&
            (!findings->view.shown || i == findings->list.cursor))
            return finding;
    }
    return state_result(state) ? state_result(state)->stronger : NULL;
}

static void run_experiment(FindingsView *findings, State *state)
{
    const Finding *finding = with_experiment(findings, state);
    if (!finding) {
        status_show(STYLE_FAINT, "There is no experiment to run.");
        return;
    }
    g_autoptr(Case) selected = result_experiment_case(state_result(state), &finding->next);
    g_autofree char *text = experiment_text(&finding->next);
    bool undoable = finding->next.settings;
    if (state_open_with(state, selected, &finding->next))
        status_show(STYLE_FAINT, "Experiment: %s.%s", text,
                    undoable
                        ? text_short(" Press %s to undo it.", keys_name(DO_UNDO, SCOPE_CASE)).text
                        : "");
}

/* A race has two source lines. Opening the same finding again goes to the other one. */
static Request open_finding(FindingsView *findings, const State *state, const Finding *finding)
{
    bool again = findings->visited == finding;
    findings->visited = finding;
    if (finding->location.file)
        return (Request){.kind = REQUEST_SHOW_SOURCE,
                         .location = finding->location,
                         .other_location = again ? finding->other_location : NO_LOCATION};
    if (selection_show_finding(state, finding))
        return (Request){.kind = REQUEST_SHOW_MAP};
    status_show(STYLE_FAINT, "This finding has no source line or tensor to go to.");
    return HANDLED;
}

static int height_of(const Finding *finding, int width)
{
    return 2 + finding_has_experiment(finding) +
           draw_paragraph_height(MIN(width - 4, TEXT_WIDTH_LIMIT), finding->message);
}

static void draw_finding(const Result *result, const Finding *finding, Rect *area, Style background,
                         bool stale)
{
    Pen pen = pen_next(area);
    pen_background(&pen, background);
    Style style = result->verdict == VERDICT_PASS ? STYLE_WARNING : STYLE_EDITED;
    pen_print(&pen, stale ? STYLE_FAINT : style, " %s%s  ", finding_kind_name(finding->kind),
              finding_qualifier(finding));
    const TensorSpec *spec = finding->tensor && result->problem
                                 ? problem_tensor(result->problem, finding->tensor)
                                 : NULL;
    if (spec) {
        bool inside = finding->flat >= 0 && finding->flat < layout_elements(&spec->layout);
        pen_print(&pen, STYLE_PLAIN, "%s%s  ", spec->name,
                  inside ? layout_index_text(&spec->layout, finding->flat).text : "");
    }
    if (finding->location.file) {
        g_autofree char *name = g_path_get_basename(finding->location.file);
        if (finding->location.line)
            pen_print(&pen, STYLE_PLAIN, "%s:%d  ", name, finding->location.line);
        else
            pen_print(&pen, STYLE_PLAIN, "%s  ", name);
    }
    if (finding->count > 1)
        pen_print(&pen, STYLE_FAINT, "%s times", text_count(finding->count).text);
    Rect text = rect_take_top(area, height_of(finding, area->width) - 1);
    rect_take_left(&text, 3);
    text.width = CLAMP(text.width - 1, 0, TEXT_WIDTH_LIMIT);
    draw_paragraph(&text, stale ? STYLE_FAINT : STYLE_PLAIN, finding->message);
    experiment_draw(finding, pen_next(&text));
}

static void draw_none(State *state, Rect area)
{
    const Result *result = state_result(state);
    if (!result || state_error(state))
        placeholder_draw(state, area);
    else if (job_queue_current(state->jobs) && result->verdict != VERDICT_PASS)
        placeholder_draw_text(area, "Looking for a pattern in the errors.");
    else if (result->verdict == VERDICT_PASS)
        placeholder_draw_text(area,
                              text_short("No findings. Press %s to try other sizes and inputs.",
                                         keys_name(DO_AUDIT, SCOPE_RUN))
                                  .text);
    else
        placeholder_draw_text(
            area,
            text_short(
                "No pattern fits these errors. Press %s to shrink the case, which may show one.",
                keys_name(DO_SHRINK, SCOPE_RUN))
                .text);
}

/* Draws a pass's power at the bottom of `area`, and removes those lines from it. */
static void draw_power(FindingsView *findings, const State *state, Rect *area)
{
    const Result *result = state_result(state);
    if (!result || result->verdict != VERDICT_PASS || state_error(state))
        return;
    Power power = result_power(result);
    const Finding *stronger = result->stronger;
    const char *traced = result->partial_trace;
    g_autofree char *text =
        g_strdup_printf("This pass %s. %s%s%s", power_text(&power).text, traced ? traced : "",
                        traced ? " " : "", stronger ? stronger->message : "");
    int width = MIN(area->width - 4, TEXT_WIDTH_LIMIT);
    int height = 1 + draw_paragraph_height(width, text) + (stronger != NULL);
    Rect footer = rect_take_bottom(area, MIN(height, area->height / 2));
    bool weak = power_is_weak(&power), stale = state_looks_stale(state);
    Pen pen = pen_next(&footer);
    pen_text(&pen, weak && !stale ? STYLE_WARNING : STYLE_FAINT, weak ? " power (weak)" : " power");
    rect_take_left(&footer, 3);
    footer.width = MAX(width, 0);
    draw_paragraph(&footer, stale ? STYLE_FAINT : STYLE_PLAIN, text);
    if (stronger && with_experiment(findings, state) == stronger)
        experiment_draw(stronger, pen_next(&footer));
}

static void draw(void *self, State *state, Rect area, bool focused)
{
    FindingsView *findings = self;
    draw_power(findings, state, &area);
    const Result *result = result_with_findings(findings, state);
    findings->shown = 0;
    if (!result) {
        draw_none(state, area);
        return;
    }
    List *list = &findings->list;
    int64_t least = list->cursor;
    for (int room = area.height - height_of(result->findings->pdata[least], area.width); least;
         least--) {
        room -= height_of(result->findings->pdata[least - 1], area.width);
        if (room < 0)
            break;
    }
    list->top = CLAMP(list->top, least, list->cursor);
    for (int64_t i = list->top;
         i < result->findings->len && area.height && findings->shown < VISIBLE_LIMIT; i++) {
        Style background = STYLE_PLAIN;
        if (i == list->cursor)
            background = focused ? STYLE_SELECTED : STYLE_MARKED;
        draw_finding(result, result->findings->pdata[i], &area, background,
                     state_looks_stale(state));
        findings->ends[findings->shown++] = area.y;
    }
}

static Request handle(void *self, State *state, Command command)
{
    FindingsView *findings = self;
    const Finding *finding = current(findings, state);
    if (command == DO_EXPERIMENT) {
        run_experiment(findings, state);
        return HANDLED;
    }
    if (!finding)
        return UNHANDLED;
    if (command != DO_OPEN)
        return handled_if(list_move(&findings->list, command, state_result(state)->findings->len));
    return open_finding(findings, state, finding);
}

static bool click(void *self, State *state G_GNUC_UNUSED, int x G_GNUC_UNUSED, int y)
{
    FindingsView *findings = self;
    for (int i = 0; i < findings->shown; i++) {
        if (y < findings->ends[i]) {
            bool again = findings->list.cursor == findings->list.top + i;
            findings->list.cursor = findings->list.top + i;
            return again;
        }
    }
    return false;
}

static SourceLocation location(void *self, State *state)
{
    FindingsView *findings = self;
    return current(findings, state) ? current(findings, state)->location : NO_LOCATION;
}

static bool has_content(const Result *result)
{
    return result->findings->len > 0;
}

const ViewOps findings_view = {
    .title = "Findings",
    .size = sizeof(FindingsView),
    .hints = {{DO_OPEN, "go to"}, {DO_EXPERIMENT, "experiment"}},
    .global_commands = {DO_EXPERIMENT},
    .draw = draw,
    .handle = handle,
    .click = click,
    .location = location,
    .has_content = has_content,
};
