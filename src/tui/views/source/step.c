/* Steps through one wave of a recorded block, with its LDS or its registers at that moment. */
#include "run/replay/replay_text.h"
#include "tui/model/debugger_jobs.h"
#include "tui/views/source/pane.h"
#include "tui/views/source/step_table.h"
#include "tui/widgets/prompt.h"

#include <inttypes.h>

typedef struct {
    Pane pane;
    int64_t count;         /* the debugger's, when the table was made */
    int shown;             /* an index into the block's arrays; one past them is the registers */
    char *shape;           /* that the user gave the array, or NULL */
    SourceLocation wanted; /* the line to go to once the block is recorded */
    StepTable table;
    Grid grid;
} StepPane;

static const struct {
    Command forwards, backwards;
    Stride stride;
} strides[] = {
    {DO_NEXT, DO_PREVIOUS, STRIDE_LINE},
    {DO_NEXT_INSTRUCTION, DO_PREVIOUS_INSTRUCTION, STRIDE_INSTRUCTION},
    {DO_NEXT_ITERATION, DO_PREVIOUS_ITERATION, STRIDE_ITERATION},
    {DO_FORWARD, DO_BACKWARD, STRIDE_BARRIER},
};

static void fill_table(StepPane *own, const State *state)
{
    const Moment *moment = &state->debugger.moment;
    const LogBlock *block = moment_wave(moment)->block;
    own->shown = MIN(own->shown, block->array_count);
    step_table_set(&own->table, moment,
                   own->shown < block->array_count ? &block->arrays[own->shown] : NULL, own->shape);
}

static void show_moment(StepPane *own, const State *state)
{
    fill_table(own, state);
    if (!own->table.matrix.array)
        own->grid.cell_width = 0;
    source_file_go_to(own->pane.file, state, moment_site(&state->debugger.moment)->location);
}

static void show_lds_byte(StepPane *own, const State *state, int64_t byte)
{
    const LogBlock *block = moment_wave(&state->debugger.moment)->block;
    const LogArray *array = replay_array_at(block, byte);
    if (!array)
        return;
    const LdsMatrix matrix = lds_matrix_new(array);
    const int64_t index = (byte - array->offset) * 8 / matrix.format->bits;
    own->shown = (int)(array - block->arrays);
    own->grid = (Grid){.row = index / matrix.columns, .column = index % matrix.columns};
    g_clear_pointer(&own->shape, g_free);
}

/* False if there is no block to show. */
static bool refresh_table(StepPane *own, State *state)
{
    const Asked *asked = &state->debugger.for_replay;
    if (!debugger_applies(state, asked) || asked->error)
        return false;
    if (own->count != asked->count) {
        own->count = asked->count;
        own->table.moment.replay = NULL;
        g_autoptr(Error) error = NULL;
        if (own->wanted.file &&
            !moment_go_to_line(&state->debugger.moment, own->wanted.file, own->wanted.line, &error))
            status_error(error);
        own->wanted = NO_LOCATION;
        if (state->debugger.lds_byte)
            show_lds_byte(own, state, state->debugger.lds_byte - 1);
        state->debugger.lds_byte = 0;
        show_moment(own, state);
    }
    return true;
}

static ShortString title(void *self, State *state)
{
    const Moment *moment = &state->debugger.moment;
    if (!refresh_table(self, state))
        return text_short("Step");
    return text_short(
        "Step: %s, %s%s", replay_block_text(moment->replay, moment_wave(moment)->block).text,
        moment_text(moment).text,
        debugger_is_current(state, &state->debugger.for_replay) ? "" : " (out of date)");
}

static void draw_instruction(const Moment *moment, Pen pen)
{
    if (moment->position == moment_end(moment)) {
        pen_text(&pen, STYLE_FAINT, moment_site(moment)->assembly);
        return;
    }
    const int lanes = moment_wave(moment)->block->lanes;
    const uint64_t exec = moment_step(moment)->exec;
    /* A narrow pane keeps its room for the instruction, unless some lanes are off. */
    const bool is_full = __builtin_popcountll(exec) == lanes, is_narrow = pen_room(&pen) < 60;
    if (!is_full || !is_narrow) {
        pen_text(&pen, STYLE_FAINT, "exec ");
        pen_print(&pen, is_full ? STYLE_PLAIN : STYLE_WARNING, "%0*" PRIx64 "  ", lanes / 4, exec);
    }
    if (!is_narrow)
        pen_print(&pen, STYLE_FAINT, "%s: ", moment_instruction_text(moment).text);
    highlight_draw(&pen, SYNTAX_ASSEMBLY, moment_site(moment)->assembly, false);
}

static void draw_choices(const StepPane *own, const LogBlock *block, Pen pen)
{
    for (int i = 0; i <= block->array_count; i++) {
        const char *name = i < block->array_count ? block->arrays[i].name : "registers";
        if (i == own->shown)
            pen_print(&pen, STYLE_BADGE_ACCENT, " %s ", step_table_title(&own->table).text);
        else if (i > own->shown - 3)
            pen_print(&pen, STYLE_FAINT, " %s ", name);
    }
}

static void draw(void *self, State *state, Rect area, bool focused)
{
    StepPane *own = self;
    const Moment *moment = &state->debugger.moment;
    area = rect_inset(area, 1, 0);
    if (!refresh_table(own, state)) {
        const Asked *asked = &state->debugger.for_replay;
        g_autofree char *excuse = debugger_excuse(state, asked, keys_name(DO_OPEN, SCOPE_RUN));
        draw_paragraph(&area, asked->error ? STYLE_WARNING : STYLE_FAINT, excuse);
        return;
    }
    draw_instruction(moment, pen_next(&area));
    g_autofree char *ending = moment_ending(moment);
    if (*ending && (moment->position == 0 || moment->position == moment_end(moment)))
        draw_paragraph(&area, STYLE_WARNING, ending);
    draw_choices(own, moment_wave(moment)->block, pen_next(&area));
    Pen footer = pen_at(rect_take_bottom(&area, 1), 0);
    const GridContent content = step_table_content(&own->table);
    grid_draw(&own->grid, &content, area, focused);
    pen_text(&footer, STYLE_ACCENT, step_table_describe(&own->table, &own->grid, &(int){0}).text);
}

static void annotate(void *self, State *state, Annotations *annotations)
{
    StepPane *own = self;
    if (own->pane.open && refresh_table(own, state))
        annotations_add(annotations,
                        (Annotation){.location = moment_site(&state->debugger.moment)->location,
                                     .style = STYLE_ACCENT,
                                     .flagged = true});
}

static bool accept_block(void *self, const char *text, Error **error)
{
    State *state = ((StepPane *)self)->pane.state;
    const char *colon = strchr(text, ':');
    g_autofree char *launch = g_strstrip(colon ? g_strndup(text, colon - text) : g_strdup("1"));
    WatchRequest block = {0};
    gint64 number = 0;
    if (!g_ascii_string_to_signed(launch, 10, 1, G_MAXINT32, &number, NULL))
        return error_set(error, NO_LOCATION, "'%s' is no launch; they count from 1", launch);
    if (*text && !watch_request_set_block(&block, colon ? colon + 1 : text, error))
        return false;
    ReplayRequest request = {.choice = REPLAY_INDEX, .launch = (int)number - 1};
    memcpy(request.block, block.block, sizeof request.block);
    debugger_ask(state, &state->debugger.for_replay, *text ? &request : NULL);
    return true;
}

static bool go_to_line(StepPane *own, SourceLocation location, Error **error)
{
    State *state = own->pane.state;
    if (!refresh_table(own, state))
        return error_set(error, NO_LOCATION, "no block is recorded");
    if (!moment_go_to_line(&state->debugger.moment, location.file, location.line, error))
        return false;
    show_moment(own, state);
    return true;
}

static bool accept_line(void *self, const char *text, Error **error)
{
    StepPane *own = self;
    gint64 line = 0;
    if (!g_ascii_string_to_signed(text, 10, 1, G_MAXINT32, &line, NULL))
        return error_set(error, NO_LOCATION, "'%s' is no line number", text);
    return go_to_line(own, (SourceLocation){.file = own->pane.file->path, .line = (int)line},
                      error);
}

static bool accept_shape(void *self, const char *text, Error **error)
{
    StepPane *own = self;
    if (!refresh_table(own, own->pane.state) || !own->table.matrix.array)
        return true;
    if (!lds_matrix_reshape(&own->table.matrix, text, error))
        return false;
    g_free(own->shape);
    own->shape = g_strdup(text);
    own->grid = (Grid){0};
    return true;
}

/* False for a command that is no move. */
static bool move_moment(StepPane *own, Moment *moment, Command command, Error **error)
{
    const ReplayWave *wave = moment_wave(moment);
    for (size_t i = 0; i < G_N_ELEMENTS(strides); i++) {
        if (command != strides[i].forwards && command != strides[i].backwards)
            continue;
        moment_move(moment, strides[i].stride, command == strides[i].forwards ? 1 : -1, error);
        return true;
    }
    int op = -1;
    if (command == DO_NEXT_WAVE || command == DO_PREVIOUS_WAVE) {
        const int count = wave->block->wave_count, by = command == DO_NEXT_WAVE ? 1 : count - 1;
        moment_set_wave(moment, (moment->wave - wave->first_wave + by) % count, error);
    } else if (command == DO_WAVE_START || command == DO_WAVE_END) {
        moment->position = command == DO_WAVE_END ? moment_end(moment) : 0;
    } else if (command == DO_OPEN) {
        step_table_describe(&own->table, &own->grid, &op);
        if (op >= 0)
            *moment = moment_before_op(moment->replay, op);
        else
            error_set(error, NO_LOCATION, "nothing has written this yet");
    } else {
        return false;
    }
    return true;
}

static bool change_table(StepPane *own, const State *state, Command command)
{
    const int count = moment_wave(&state->debugger.moment)->block->array_count + 1;
    if (command == DO_NEXT_TENSOR || command == DO_PREVIOUS_TENSOR) {
        own->shown = (own->shown + (command == DO_NEXT_TENSOR ? 1 : count - 1)) % count;
        g_clear_pointer(&own->shape, g_free);
        own->grid = (Grid){0};
        fill_table(own, state);
    } else if (command == DO_MODE && own->table.matrix.array) {
        const LdsMatrix *matrix = &own->table.matrix;
        prompt_open(
            &(Prompt){.label = "Format and columns:",
                      .text = text_short("%s %" PRId64, matrix->format->name, matrix->columns).text,
                      .accept = accept_shape,
                      .context = own});
    } else if (command == DO_MODE) {
        own->table.shown_as = (own->table.shown_as + 1) % SHOWN_AS_COUNT;
        own->grid.cell_width = 0;
    } else {
        const GridContent content = step_table_content(&own->table);
        return grid_move(&own->grid, &content, command);
    }
    return true;
}

static Request handle(void *self, State *state, Command command)
{
    StepPane *own = self;
    Asked *asked = &state->debugger.for_replay;
    g_autoptr(Error) error = NULL;
    if (command == DO_BLOCK) {
        prompt_open(&(Prompt){
            .label = "Block, as [LAUNCH:]X[,Y[,Z]]:", .accept = accept_block, .context = own});
    } else if (!refresh_table(own, state)) {
        const ReplayRequest again = asked->request;
        if (command == DO_STEP_TO)
            own->wanted = source_file_cursor(own->pane.file);
        if (command == DO_OPEN)
            debugger_ask(state, asked, asked->is_default ? NULL : &again);
        return command == DO_STEP_TO ? (Request){.kind = REQUEST_SHOW_SELF}
                                     : handled_if(command == DO_OPEN);
    } else if (command == DO_GO_TO) {
        prompt_open(&(Prompt){.label = "Step to line:", .accept = accept_line, .context = own});
    } else if (command == DO_STEP_TO) {
        if (go_to_line(own, source_file_cursor(own->pane.file), &error))
            return (Request){.kind = REQUEST_SHOW_SELF};
    } else if (move_moment(own, &state->debugger.moment, command, &error)) {
        show_moment(own, state);
    } else if (!change_table(own, state, command)) {
        return UNHANDLED;
    }
    if (error)
        status_error(error);
    return HANDLED;
}

static bool click(void *self, State *state, int x, int y)
{
    StepPane *own = self;
    if (refresh_table(own, state)) {
        const GridContent content = step_table_content(&own->table);
        grid_click(&own->grid, &content, x, y);
    }
    return false;
}

static bool update(void *self, State *state)
{
    const StepPane *own = self;
    if (own->pane.open)
        debugger_update(state, &state->debugger.for_replay);
    return false;
}

static void clear_pane(void *self)
{
    StepPane *own = self;
    g_free(own->shape);
    step_table_clear(&own->table);
}

const PaneOps step_pane = {
    .name = "step",
    .size = sizeof(StepPane),
    .place = PLACE_LOWER,
    .takes_focus = true,
    .toggle = {DO_STEP, "step"},
    .commands = {DO_STEP_TO},
    .scopes = SCOPE_STEP,
    .hints = {{DO_NEXT, "line"},
              {DO_FORWARD, "barrier"},
              {DO_NEXT_ITERATION, "iteration"},
              {DO_NEXT_INSTRUCTION, "instruction"},
              {DO_NEXT_TENSOR, "array"},
              {DO_NEXT_WAVE, "wave"},
              {DO_BLOCK, "block"}},
    .annotate = annotate,
    .title = title,
    .draw = draw,
    .handle = handle,
    .click = click,
    .update = update,
    .clear = clear_pane,
};
