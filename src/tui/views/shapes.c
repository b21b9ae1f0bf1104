/* The Shapes view: a grid of verdicts or speeds, swept over one or two keys. It fills in as cases
 * finish, and runs again when the case changes. */
#include "tui/heatmap/palette.h"
#include "tui/heatmap/selection.h"
#include "tui/model/batch.h"
#include "tui/model/sweep_axis.h"
#include "tui/views/placeholder.h"
#include "tui/views/view.h"
#include "tui/widgets/prompt.h"

#include <math.h>
#include <string.h>

typedef struct {
    View view;
    const EditBuffer *edits;
    SweepAxis sweeps[SIDES];
    bool speed;
    int asked; /* the side that the open prompt sets */

    /* Set when the sweep starts. */
    Case *base; /* without the swept keys */
    const char *device;
    int64_t saves;
    bool timed;
    GPtrArray *summaries; /* row by row; NULL where there is none yet */

    int64_t cursor[SIDES];
    int64_t first[SIDES];
    int64_t shown[SIDES];
    int width; /* of a cell */
    Rect area;
} ShapesView;

static void clear_results(ShapesView *grid)
{
    g_clear_pointer(&grid->base, case_unref);
    g_clear_pointer(&grid->summaries, g_ptr_array_unref);
}

static void clear_view(void *self)
{
    ShapesView *grid = self;
    clear_results(grid);
    sweep_axis_clear(&grid->sweeps[DOWN]);
    sweep_axis_clear(&grid->sweeps[ACROSS]);
}

static int count_on(ShapesView *grid, int side)
{
    return sweep_axis_count(&grid->sweeps[side]);
}

/* The size that is not `taken` and equals `extent`, or else the largest. -1 if there is none. */
static int find_size(const Problem *problem, int64_t extent, int taken)
{
    int largest = -1;
    for (int i = 0; i < problem->param_count; i++) {
        const Value *value = &problem->params[i].value;
        if (i == taken || !problem->params[i].is_size || value->kind != VALUE_INTEGER)
            continue;
        if (extent > 1 && value->integer == extent)
            return i;
        if (largest < 0 || value->integer > problem->params[largest].value.integer)
            largest = i;
    }
    return largest;
}

/* Puts the cursor on the case's own values, where the sweep has them. */
static void find_own_cell(ShapesView *grid, const State *state)
{
    for (int side = 0; side < SIDES; side++) {
        const SweepAxis *sweep = &grid->sweeps[side];
        const Field *field = sweep->key ? field_find(state->fields, sweep->key) : NULL;
        guint index = 0;
        if (field)
            g_ptr_array_find_with_equal_func(sweep->values, field->value, g_str_equal, &index);
        grid->cursor[side] = index;
    }
}

/* For a newly selected case, sweeps the sizes of the first output's last two axes, since kernels
 * tile those. A single size goes across. */
static void follow_selection(ShapesView *grid, const State *state)
{
    if (grid->edits == state->edits)
        return;
    clear_view(grid);
    grid->edits = state->edits;
    const Problem *problem = state->problem;
    const TensorSpec *output = problem->tensors;
    while (output + 1 < problem->tensors + problem->tensor_count && output->role != ROLE_OUTPUT)
        output++;
    const Layout *layout = &output->layout;
    int last = find_size(problem, layout->rank > 0 ? layout->shape[layout->rank - 1] : 0, -1);
    int other = find_size(problem, layout->rank > 1 ? layout->shape[layout->rank - 2] : 0, last);
    const int sizes[SIDES] = {MIN(last, other), MAX(last, other)};
    for (int side = 0; side < SIDES; side++)
        sweep_axis_parse(&grid->sweeps[side],
                         sizes[side] < 0 ? "" : problem->params[sizes[side]].name, state->fields,
                         NULL);
    find_own_cell(grid, state);
}

static Case *base_of(const ShapesView *grid, const State *state)
{
    Case *base = case_ref(state->edits->selected);
    for (int side = 0; side < SIDES; side++) {
        if (grid->sweeps[side].key) {
            g_autoptr(Case) before = base;
            base = case_with(before, grid->sweeps[side].key, NULL);
        }
    }
    return base;
}

static Case *case_at(ShapesView *grid, const Case *base, int64_t row, int64_t column)
{
    g_autoptr(Case) line = sweep_axis_apply(&grid->sweeps[DOWN], base, row);
    return sweep_axis_apply(&grid->sweeps[ACROSS], line, column);
}

static bool is_stale(const ShapesView *grid, const State *state)
{
    g_autoptr(Case) base = base_of(grid, state);
    return grid->base &&
           (!edit_buffer_same_case(base, grid->base) || grid->device != state->device ||
            grid->saves != state->saves || (grid->speed && !grid->timed));
}

static void report(Job *job, State *state G_GNUC_UNUSED, int64_t index, ResultSummary *summary)
{
    ShapesView *grid = job->context;
    if (grid->summaries)
        grid->summaries->pdata[index] = result_summary_ref(summary);
}

static void start(ShapesView *grid, State *state)
{
    clear_results(grid);
    grid->base = base_of(grid, state);
    grid->device = state->device;
    grid->saves = state->saves;
    grid->timed = grid->speed;
    GPtrArray *cases = batch_cases_new();
    for (int i = 0; i < count_on(grid, DOWN) * count_on(grid, ACROSS); i++)
        g_ptr_array_add(cases, case_at(grid, grid->base, i / count_on(grid, ACROSS),
                                       i % count_on(grid, ACROSS)));
    grid->summaries = g_ptr_array_new_with_free_func(result_summary_unref);
    g_ptr_array_set_size(grid->summaries, cases->len);
    /* Also run the case itself, because only that starts watching its source files. */
    batch_start(state, cases,
                (BatchOptions){
                    .title = "shapes", .timing = grid->speed, .report = report, .context = grid});
    if (!state_result(state))
        state_run(state);
}

static const ResultSummary *summary_at(ShapesView *grid, int64_t row, int64_t column)
{
    g_assert(row < count_on(grid, DOWN) && column < count_on(grid, ACROSS));
    return grid->summaries ? grid->summaries->pdata[row * count_on(grid, ACROSS) + column] : NULL;
}

static const char *rate_legend(const State *state)
{
    return state->device_info.emulated ? "% of the best, by CPU time  " : "% of the best rate  ";
}

static double rate_of(const ResultSummary *summary)
{
    if (!summary || summary->verdict != VERDICT_PASS || summary->median <= 0)
        return NAN;
    return (summary->flops > 0 ? summary->flops : summary->bytes) / summary->median * 1e6;
}

static const char *value_on(const ShapesView *grid, int side, int64_t index)
{
    return grid->sweeps[side].key ? grid->sweeps[side].values->pdata[index] : "";
}

static int widest_on(ShapesView *grid, int side)
{
    int width = 1;
    for (int i = 0; i < count_on(grid, side); i++)
        width = MAX(width, draw_width(value_on(grid, side, i)));
    return MIN(width, 16);
}

static void draw_cell_text(const ShapesView *grid, Pen *pen, const ResultSummary *summary,
                           const Palette *speeds, bool cursor, bool stale)
{
    static const struct {
        Tone tone;
        const char *mark;
    } cells[VERDICT_COUNT] = {
        [VERDICT_PASS] = {TONE_WITHIN, "ok"},     [VERDICT_FAIL] = {TONE_OVER_10, "X"},
        [VERDICT_FAULT] = {TONE_NON_FINITE, "!"}, [VERDICT_UNSUPPORTED] = {TONE_EXACT, "-"},
        [VERDICT_ERROR] = {TONE_EXACT, "E"},
    };
    ShortString text =
        text_short("%s", summary ? cells[summary->verdict].mark : theme_glyphs()->dot);
    Ink ink = summary ? theme_tone(cells[summary->verdict].tone, stale)
                      : theme_ink(STYLE_RULE, STYLE_PLAIN);
    double rate = grid->speed ? rate_of(summary) : NAN;
    if (!isnan(rate)) {
        text = text_short("%.0f", 100 * rate / speeds->high);
        ink = theme_tone(palette_tone(speeds, (float)rate), stale);
    }
    if (cursor)
        ink = theme_ink(STYLE_BADGE_ACCENT, STYLE_PLAIN);
    int spare = grid->width - draw_width(text.text);
    pen_ink(pen, ink, text_short("%*s%s%*s", spare - 1, "", text.text, 1, "").text);
}

static void draw_cells(ShapesView *grid, Rect *area, const Palette *speeds, bool stale)
{
    int names = widest_on(grid, DOWN) + 1;
    grid->width = MAX(widest_on(grid, ACROSS), 3) + 1;
    grid->area = *area;
    rect_take_bottom(&grid->area, area->height > 12 ? 4 : 2);
    Rect side = rect_take_left(&grid->area, names);
    Pen heading = pen_next(&grid->area);
    const int rooms[SIDES] = {grid->area.height, grid->area.width / grid->width};
    for (int i = 0; i < SIDES; i++) {
        grid->shown[i] = MIN(rooms[i], count_on(grid, i));
        grid->first[i] =
            CLAMP(grid->first[i], grid->cursor[i] - grid->shown[i] + 1, grid->cursor[i]);
        grid->first[i] = CLAMP(grid->first[i], 0, count_on(grid, i) - grid->shown[i]);
    }
    int64_t end = grid->first[ACROSS] + grid->shown[ACROSS];
    for (int64_t column = grid->first[ACROSS]; column < end; column++) {
        pen_column(&heading, column == grid->cursor[ACROSS] ? STYLE_KEY : STYLE_FAINT,
                   1 - grid->width, value_on(grid, ACROSS, column));
        pen_skip(&heading, 1);
    }
    for (int line = 0; line < grid->shown[DOWN]; line++) {
        int64_t row = grid->first[DOWN] + line;
        Pen name = pen_at(side, line + 1), pen = pen_at(grid->area, line);
        pen_column(&name, row == grid->cursor[DOWN] ? STYLE_KEY : STYLE_FAINT, 1 - names,
                   value_on(grid, DOWN, row));
        for (int64_t column = grid->first[ACROSS]; column < end; column++)
            draw_cell_text(grid, &pen, summary_at(grid, row, column), speeds,
                           row == grid->cursor[DOWN] && column == grid->cursor[ACROSS], stale);
    }
    rect_take_top(area, 1 + grid->shown[DOWN]);
}

static void draw_cursor_cell(ShapesView *grid, Rect area)
{
    const ResultSummary *summary = summary_at(grid, grid->cursor[DOWN], grid->cursor[ACROSS]);
    Pen pen = pen_next(&area);
    for (int side = 0; side < SIDES; side++) {
        if (grid->sweeps[side].key)
            pen_print(&pen, STYLE_STRONG, "%s=%s  ", grid->sweeps[side].key,
                      value_on(grid, side, grid->cursor[side]));
    }
    if (!summary) {
        if (!job_queue_find(grid->view.state->jobs, grid))
            pen_print(&pen, STYLE_PLAIN, "%s runs this, %s all %d", keys_name(DO_OPEN, SCOPE_RUN),
                      keys_name(DO_RUN_ALL, SCOPE_RUN),
                      count_on(grid, DOWN) * count_on(grid, ACROSS));
        return;
    }
    pen_print(&pen, result_summary_style(summary->verdict)->text, "%s  ",
              result_summary_style(summary->verdict)->word);
    if (summary->median > 0)
        pen_print(&pen, STYLE_PLAIN, "%s  %s  ", result_summary_time_text(summary).text,
                  result_summary_rate_text(summary).text);
    pen_text(&pen, STYLE_PLAIN,
             result_summary_count_text(summary->mismatches, summary->elements).text);
    draw_paragraph(&area, STYLE_FAINT, summary->explanation ? summary->explanation : "");
}

static void draw(void *self, State *state, Rect area, bool focused G_GNUC_UNUSED)
{
    ShapesView *grid = self;
    if (!state->problem) {
        placeholder_draw(state, area);
        return;
    }
    follow_selection(grid, state);
    if (!grid->sweeps[DOWN].key && !grid->sweeps[ACROSS].key) {
        placeholder_draw_text(area, text_short("Press %s to choose a key to sweep.",
                                               keys_name(DO_COLUMN_AXIS, SCOPE_SHAPES))
                                        .text);
        return;
    }
    if (is_stale(grid, state) &&
        (!job_queue_current(state->jobs) || job_queue_current(state->jobs)->resumable))
        start(grid, state);
    Palette speeds = {.kind = PALETTE_VALUES};
    int done = 0, failed = 0;
    for (guint i = 0; grid->summaries && i < grid->summaries->len; i++) {
        const ResultSummary *summary = grid->summaries->pdata[i];
        speeds.high = fmax(speeds.high, rate_of(summary));
        done += summary != NULL;
        failed +=
            summary && (summary->verdict == VERDICT_FAIL || summary->verdict == VERDICT_FAULT);
    }
    area = rect_inset(area, 1, 0);
    Pen title = pen_next(&area);
    for (int side = 0; side < SIDES; side++) {
        if (grid->sweeps[side].key) {
            pen_text(&title, STYLE_HEADING, grid->sweeps[side].key);
            pen_text(&title, STYLE_FAINT, side == DOWN ? " down  " : " across  ");
        }
    }
    if (done)
        pen_right(&title, failed ? STYLE_BAD : STYLE_GOOD,
                  text_short("%d of %d fail", failed, done).text);
    draw_cells(grid, &area, &speeds, is_stale(grid, state));
    rect_take_top(&area, area.height > 6);
    Pen legend = pen_next(&area);
    pen_print(&legend, STYLE_FAINT, "%sX fails  ! faults  - unsupported  E error",
              grid->speed ? rate_legend(state) : "");
    draw_cursor_cell(grid, area);
}

static bool accept_sweep(void *self, const char *text, Error **error)
{
    ShapesView *grid = self;
    State *state = grid->view.state;
    SweepAxis sweep = {0};
    if (!state->problem)
        return true;
    follow_selection(grid, state);
    if (!sweep_axis_parse(&sweep, text, state->fields, error))
        return false;
    /* Accept the axis if any value resolves. With a misspelt key, none does. */
    bool usable = false;
    for (int i = 0; i < sweep_axis_count(&sweep) && !usable; i++) {
        g_autoptr(Case) candidate = sweep_axis_apply(&sweep, state->edits->selected, i);
        g_autoptr(Problem) problem = state_resolve(state, candidate, error);
        usable = problem != NULL;
    }
    if (!usable) {
        sweep_axis_clear(&sweep);
        return false;
    }
    if (g_strcmp0(sweep.key, grid->sweeps[!grid->asked].key) == 0)
        sweep_axis_clear(&grid->sweeps[!grid->asked]);
    sweep_axis_clear(&grid->sweeps[grid->asked]);
    grid->sweeps[grid->asked] = sweep;
    grid->cursor[DOWN] = grid->cursor[ACROSS] = 0;
    start(grid, state);
    return true;
}

static void ask_sweep(ShapesView *grid, const State *state, int side)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (guint i = 0; i < state->fields->len; i++)
        g_ptr_array_add(keys, ((Field *)state->fields->pdata[i])->key);
    g_ptr_array_add(keys, NULL);
    grid->asked = side;
    prompt_open(&(Prompt){.label = side == DOWN ? "Down:" : "Across:",
                          .text = grid->sweeps[side].text,
                          .completions = (const char *const *)keys->pdata,
                          .accept = accept_sweep,
                          .context = grid});
    status_show(STYLE_FAINT,
                "Try: n | n = 1..64 | n = 64..1024 +64 | n = 16..4096 *2 | type = f16, bf16");
}

static Request open_cell(ShapesView *grid, State *state)
{
    g_autoptr(Case) selected =
        case_at(grid, state->edits->selected, grid->cursor[DOWN], grid->cursor[ACROSS]);
    g_autoptr(Error) error = NULL;
    if (state_open(state, selected, &error))
        return (Request){.kind = REQUEST_SHOW_MAP};
    status_error(error);
    return HANDLED;
}

static Request handle(void *self, State *state, Command command)
{
    ShapesView *grid = self;
    int64_t steps[SIDES];
    if (!state->problem)
        return UNHANDLED;
    follow_selection(grid, state);
    if (selection_movement(command, grid->shown, steps)) {
        for (int side = 0; side < SIDES; side++)
            grid->cursor[side] =
                CLAMP(grid->cursor[side] + steps[side], 0, count_on(grid, side) - 1);
    } else if (command == DO_ROW_AXIS || command == DO_COLUMN_AXIS) {
        ask_sweep(grid, state, command == DO_ROW_AXIS ? DOWN : ACROSS);
    } else if (command == DO_MODE) {
        grid->speed = !grid->speed;
    } else if (command == DO_RUN_ALL) {
        start(grid, state);
    } else if (command == DO_OPEN) {
        return open_cell(grid, state);
    } else {
        return UNHANDLED;
    }
    return HANDLED;
}

static bool click(void *self, State *state G_GNUC_UNUSED, int x, int y)
{
    ShapesView *grid = self;
    if (!rect_contains(grid->area, x, y))
        return false;
    int64_t row = grid->first[DOWN] + y - grid->area.y;
    int64_t column = grid->first[ACROSS] + (x - grid->area.x) / grid->width;
    if (row >= count_on(grid, DOWN) || column >= count_on(grid, ACROSS))
        return false;
    bool again = row == grid->cursor[DOWN] && column == grid->cursor[ACROSS];
    grid->cursor[DOWN] = row;
    grid->cursor[ACROSS] = column;
    return again;
}

const ViewOps shapes_view = {
    .title = "Shapes",
    .size = sizeof(ShapesView),
    .scopes = SCOPE_SHAPES,
    .hints = {{DO_OPEN, "run cell"},
              {DO_RUN_ALL, "run all"},
              {DO_COLUMN_AXIS, "across"},
              {DO_ROW_AXIS, "down"},
              {DO_MODE, "speed"},
              {DO_AUDIT, "audit"},
              {DO_SHRINK, "shrink"}},
    .draw = draw,
    .handle = handle,
    .click = click,
    .clear = clear_view,
};
