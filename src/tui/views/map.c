/* The Map view: a heat map of one tensor, which zooms from the whole of it to single elements. */
#include "run/replay/origin_summary.h"
#include "tui/heatmap/raster.h"
#include "tui/heatmap/selection.h"
#include "tui/heatmap/writers.h"
#include "tui/model/debugger_jobs.h"
#include "tui/views/element_keys.h"
#include "tui/views/experiment.h"
#include "tui/views/placeholder.h"
#include "tui/views/view.h"
#include "tui/widgets/prompt.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef enum {
    MODE_ERROR,
    MODE_GOT,
    MODE_WANT,
    MODE_COUNT,
} Mode;

enum {
    LABELLED_DEPTH = 256 /* deeper projections get no numbers, which would be slow to find */
};

static const char *const mode_names[] = {"error / allowed", "got", "want"};

typedef struct {
    View view;
    Mode mode;
    bool by_writer; /* coloured by `writer_unit`, when there is a trace */
    WriterUnit writer_unit;
    int64_t reads_serial; /* the last result whose watched reads were jumped to */
    int level;
    const EditBuffer *zoomed; /* the case whose level the user chose; others follow the finding */
    int64_t tile[SIDES];
    int64_t jumps; /* the selection's count at the last frame */
    bool centre;
    ViewportAxis viewport[SIDES];
    Rect area; /* of the cells */
} MapView;

/* The selected tensor, with the layer and palette that the current mode shows. */
typedef struct {
    TensorSelection selection;
    PaletteKind kind;
    const char *name;
} MapContent;

static bool get_content(MapView *map, const State *state, MapContent *content)
{
    TensorSelection *selection = &content->selection;
    if (!selection_get(state, selection))
        return false;
    const Result *result = selection->mipmap.result;
    if (result->trace && result->trace->watched.count &&
        map->reads_serial != state->result_serial) {
        map->reads_serial = state->result_serial;
        int64_t flat = 0;
        const TensorSpec *input = writers_first_read(result, &flat);
        if (input && selection_jump(state, input->name, flat))
            selection_get(state, selection);
        else
            status_show(STYLE_FAINT, "That thread read no input.");
    }
    const Comparison *comparison = selection->comparison;
    content->kind = comparison && map->mode == MODE_ERROR ? PALETTE_GRADES : PALETTE_VALUES;
    content->name = comparison ? mode_names[map->mode] : "input";
    if (selection->intermediate)
        content->name = intermediate_role(selection->intermediate);
    if (comparison && map->mode == MODE_GOT)
        selection->mipmap.layer = mipmap_layer_of_tensor(comparison->got);
    if (comparison && map->mode == MODE_WANT)
        selection->mipmap.layer = mipmap_layer_of_tensor(comparison->want);
    if (result->trace && !selection_is_input(selection) && map->by_writer) {
        content->kind = PALETTE_WRITERS;
        content->name = writers_unit_name(map->writer_unit);
        selection->mipmap.layer = writers_layer(selection, map->writer_unit);
    } else if (selection_is_input(selection) && debugger_used(state, selection->spec)) {
        content->kind = PALETTE_USES;
        content->name = "used";
        selection->mipmap.layer = writers_marked_layer(debugger_used(state, selection->spec));
    } else if (result->trace && selection_is_input(selection) && result->trace->watched.count) {
        content->kind = PALETTE_READS;
        content->name = "reads";
        selection->mipmap.layer = writers_reads_layer(selection);
    }
    return true;
}

static int64_t cursor_on(const Mipmap *mipmap, int side)
{
    return mipmap->axes[side] < 0 ? 0 : mipmap->index[mipmap->axes[side]];
}

static Cells cells_in_view(const MapView *map)
{
    const ViewportAxis *down = &map->viewport[DOWN], *across = &map->viewport[ACROSS];
    return (Cells){.shift = {down->shift, across->shift},
                   .first = {down->first, across->first},
                   .count = {down->count, across->count}};
}

/* Whether a cell might be too large to fit between two of the finding's stripes. */
static bool hides_stripes(const MapView *map, const TensorSelection *selection)
{
    for (int side = 0; side < SIDES; side++) {
        int64_t gap = selection->gaps[side];
        if (gap && ((int64_t)2 << map->viewport[side].shift) - 1 > gap)
            return true;
    }
    return false;
}

/* Several keys may be handled between two frames, so each one recomputes the layout. */
static void lay_out(MapView *map, const TensorSelection *selection)
{
    int stack = raster_stack();
    const int rooms[SIDES] = {map->area.height * stack, map->area.width};
    for (int side = 0; side < SIDES; side++) {
        ViewportAxis *axis = &map->viewport[side];
        axis->extent = mipmap_extent(&selection->mipmap, side);
        axis->tile = map->tile[side];
        axis->room = CLAMP(rooms[side], 1, VIEWPORT_LIMIT);
        axis->stack = side == DOWN ? stack : 1;
    }
    bool follows = map->zoomed != map->view.state->edits;
    map->level = viewport_axis_zoom(map->viewport, follows ? 0 : map->level);
    while (follows && hides_stripes(map, selection))
        map->level = viewport_axis_zoom(map->viewport, map->level + 1);
    for (int side = 0; side < SIDES; side++) {
        ViewportAxis *axis = &map->viewport[side];
        int64_t cursor = cursor_on(&selection->mipmap, side),
                cell = (cursor >> axis->shift) - axis->first;
        bool off_screen = map->jumps != selection->jumps && (cell < 0 || cell >= axis->count);
        viewport_axis_show(axis, cursor, map->centre || off_screen);
    }
    map->centre = false;
    map->jumps = selection->jumps;
}

static ShortString cell_text(const MapView *map, const MapContent *content, int64_t flat,
                             float value)
{
    const TensorSelection *selection = &content->selection;
    int width = map->viewport[ACROSS].size - 2;
    if (content->kind == PALETTE_WRITERS)
        return isnan(value) ? text_short("none") : text_short("%.0f", value - 1);
    if (selection_is_unwritten(selection, flat))
        return text_short("U");
    if (!selection->comparison)
        return draw_number(handle_at(selection->values, flat), 4, width);
    if (!comparison_knows(selection->comparison, flat))
        return map->mode == MODE_GOT
                   ? draw_number(handle_at(selection->comparison->got, flat), 4, width)
                   : text_short("%s", "");
    Element element = comparison_element(selection->comparison, flat);
    if (map->mode == MODE_WANT)
        return draw_number(element.want, 4, width);
    if (element.grade == GRADE_UNWRITTEN)
        return text_short("U");
    if (map->mode == MODE_GOT || element.grade == GRADE_NON_FINITE)
        return draw_number(element.got, 4, width);
    double ratio = element.grade ? fabs(element.got - element.want) / element.allowed : 0;
    return ratio >= 10 && ratio < 1e5 ? text_short("%.0f", ratio) : draw_number(ratio, 2, width);
}

static void draw_labels(const MapView *map, const MapContent *content, const Raster *raster)
{
    const ViewportAxis *down = &map->viewport[DOWN], *across = &map->viewport[ACROSS];
    if (down->shift || across->size < NUMBER_WIDTH - 1 || down->size < down->stack ||
        mipmap_depth(&content->selection.mipmap) > LABELLED_DEPTH)
        return;
    for (int row = 0; row < down->count; row++) {
        for (int column = 0; column < across->count; column++) {
            Cells cell = {.first = {down->first + row, across->first + column}};
            int64_t flat = mipmap_worst(&content->selection.mipmap, &cell);
            ShortString text =
                cell_text(map, content, flat, raster->values[row * across->count + column]);
            raster_label(raster, row, column, text.text);
        }
    }
}

/* `got` uses the range of `want`, so that their colours compare and garbage values do not flatten
 * the scale. */
static Palette palette_for(MapView *map, const MapContent *content, const Cells *cells,
                           const float *values)
{
    int64_t count = cells->count[DOWN] * cells->count[ACROSS];
    if (content->kind == PALETTE_GRADES)
        return palette_for_grades(values, count);
    if (content->kind != PALETTE_VALUES)
        return (Palette){.kind = content->kind};
    if (content->selection.comparison && map->mode == MODE_GOT) {
        Mipmap mipmap = content->selection.mipmap;
        mipmap.layer = mipmap_layer_of_tensor(content->selection.comparison->want);
        g_autofree float *want = g_new(float, count);
        mipmap_read(&mipmap, cells, want);
        Palette palette = palette_for_values(want, count);
        if (palette.low < palette.high)
            return palette;
    }
    const Intermediate *intermediate = content->selection.intermediate;
    Palette palette = palette_for_values(values, count);
    palette.has_unwritten = intermediate && intermediate->unwritten;
    return palette;
}

static void draw_scale(const MapView *map, const MapContent *content, Pen pen, bool exact)
{
    const ViewportAxis *down = &map->viewport[DOWN], *across = &map->viewport[ACROSS];
    /* That only a part is in view matters more than the layer's name. */
    if (down->count < viewport_axis_cell_count(down) ||
        across->count < viewport_axis_cell_count(across))
        pen_right(&pen, STYLE_ACCENT,
                  text_short("  %s shows all", keys_name(DO_FIT, SCOPE_MAP)).text);
    pen_text(&pen, STYLE_STRONG, content->name);
    pen_skip(&pen, 1);
    ShortString cell =
        text_short("cell %" PRId64 " x %" PRId64, MIN((int64_t)1 << down->shift, down->extent),
                   (int64_t)1 << across->shift);
    const char *shown = content->kind == PALETTE_GRADES ? "worst" : "largest";
    ShortString longer = text_short("%s, %s shown", cell.text, shown);
    bool many = (down->shift || across->shift) && content->kind != PALETTE_READS &&
                content->kind != PALETTE_USES;
    if (!exact)
        pen_right(&pen, STYLE_WARNING, "sampled");
    else
        pen_right(&pen, STYLE_FAINT,
                  many && draw_width(longer.text) < pen_room(&pen) ? longer.text : cell.text);
    if (map->tile[DOWN])
        pen_right(&pen, STYLE_FAINT,
                  text_short("tiles %" PRId64 " x %" PRId64 "%s   ", map->tile[DOWN],
                             map->tile[ACROSS],
                             viewport_axis_has_lines(down) || viewport_axis_has_lines(across)
                                 ? ""
                                 : " (zoom in)")
                      .text);
}

static void draw_lead(const Result *result, Rect area, bool stale)
{
    if (!result->findings->len)
        return;
    const Finding *lead = result->findings->pdata[0];
    draw_paragraph(&area, stale ? STYLE_FAINT : STYLE_WARNING, lead->message);
    if (finding_has_experiment(lead))
        experiment_draw(lead, pen_next(&area));
}

static int lead_height(const Result *result, Rect area)
{
    const Finding *lead = result->findings->len ? result->findings->pdata[0] : NULL;
    int height =
        lead ? draw_paragraph_height(area.width, lead->message) + finding_has_experiment(lead) : 0;
    return MIN(height, area.height / 4);
}

static void draw_use(const State *state, const TensorSelection *selection, Pen pen)
{
    const guint count = debugger_used(state, selection->spec)->len;
    pen_print(&pen, STYLE_ACCENT, "%s used %s element%s of %s",
              origin_summary_element(state->debugger.origin).text, text_count(count).text,
              text_plural(count), selection->spec->name);
}

/* Lays the cells out in `map->area`, and returns their values, which the caller frees. */
static float *read_cells(MapView *map, const MapContent *content, Palette *palette, bool *exact)
{
    lay_out(map, &content->selection);
    Cells cells = cells_in_view(map);
    float *values = g_new(float, cells.count[DOWN] * cells.count[ACROSS]);
    *exact = mipmap_read(&content->selection.mipmap, &cells, values);
    *palette = palette_for(map, content, &cells, values);
    return values;
}

static void draw(void *self, State *state, Rect area, bool focused G_GNUC_UNUSED)
{
    MapView *map = self;
    MapContent content;
    const TensorSelection *selection = &content.selection;
    if (!get_content(map, state, &content)) {
        placeholder_draw(state, area);
        return;
    }
    area = rect_inset(area, 1, 0);
    Pen title = selection_draw_title(selection, &area, true);
    map->area = area;
    bool traced = selection->mipmap.result->trace || content.kind == PALETTE_USES;
    rect_take_bottom(&map->area, 2 + traced + lead_height(selection->mipmap.result, area));
    rect_take_top(&map->area, 1);
    int digits = strlen(text_short("%" PRId64, mipmap_extent(&selection->mipmap, DOWN) - 1).text);
    int margin = rect_take_left(&map->area, digits + 1).width;
    if (!map->area.width || !map->area.height) {
        selection_draw_element(selection, pen_next(&area));
        return;
    }
    Palette palette;
    bool exact;
    g_autofree float *values = read_cells(map, &content, &palette, &exact);
    int more = palette_legend_height(&palette, area.width) - 1;
    if (more && more < map->area.height) {
        rect_take_bottom(&map->area, more);
        g_free(values);
        values = read_cells(map, &content, &palette, &exact);
    }
    draw_scale(map, &content, title, exact);
    Raster raster = {
        .area = map->area,
        .margin = margin,
        .viewport = map->viewport,
        .values = values,
        .palette = palette,
        .cursor = {cursor_on(&selection->mipmap, DOWN), cursor_on(&selection->mipmap, ACROSS)},
        .stale = state_looks_stale(state)};
    raster_draw(&raster);
    draw_labels(map, &content, &raster);
    raster_draw_cursor(&raster);

    rect_take_top(&area, 1 + map->area.height);
    palette_draw_legend(&raster.palette, &area);
    selection_draw_element(selection, pen_next(&area));
    if (content.kind == PALETTE_USES)
        draw_use(state, selection, pen_next(&area));
    else if (traced)
        writers_draw_line(selection, pen_next(&area));
    draw_lead(selection->mipmap.result, area, raster.stale);
}

/* Moves the cursor to the cell's worst element. */
static void move_to(MapView *map, const TensorSelection *selection, const int64_t cell[SIDES])
{
    Cells cells = cells_in_view(map);
    for (int side = 0; side < SIDES; side++)
        cells.first[side] =
            CLAMP(cell[side], 0, viewport_axis_cell_count(&map->viewport[side]) - 1);
    selection_move(selection, mipmap_worst(&selection->mipmap, &cells));
}

static bool move_cursor(MapView *map, const TensorSelection *selection, Command command)
{
    int64_t page[SIDES] = {map->viewport[DOWN].count, map->viewport[ACROSS].count}, cell[SIDES];
    if (!selection_movement(command, page, cell))
        return false;
    bool paged = command >= DO_PAGE_UP && command <= DO_PAGE_RIGHT;
    for (int side = 0; side < SIDES; side++) {
        ViewportAxis *axis = &map->viewport[side];
        axis->first = MAX(axis->first + (paged ? cell[side] : 0), 0);
        cell[side] += cursor_on(&selection->mipmap, side) >> axis->shift;
    }
    move_to(map, selection, cell);
    return true;
}

static bool accept_tile(void *self, const char *text, Error **error)
{
    MapView *map = self;
    g_auto(GStrv) words = g_strsplit_set(text, "[], x", -1);
    gint64 sizes[SIDES] = {0};
    int count = 0;
    for (char **word = words; *word; word++) {
        if (**word && (count == SIDES ||
                       !g_ascii_string_to_signed(*word, 10, 1, G_MAXINT32, &sizes[count], NULL)))
            return error_set(error, NO_LOCATION,
                             "type the rows and columns of a tile, such as 64 x 32");
        count += **word != '\0';
    }
    map->tile[DOWN] = sizes[DOWN];
    map->tile[ACROSS] = sizes[count == SIDES ? ACROSS : DOWN];
    return true;
}

/* Suggests the tile that one block covers, assuming that the grid's y is rows and its x is
 * columns. */
static void ask_tile(MapView *map, const TensorSelection *selection)
{
    const KernelSpec *kernel = &selection->mipmap.result->problem->kernel;
    int64_t tile[SIDES] = {16, 16};
    for (int i = 0; i < kernel->step_count; i++) {
        const StepSpec *launch = &kernel->steps[i];
        for (int side = 0; launch->kind == STEP_SPEC_LAUNCH && launch->grid[1] > 1 && side < SIDES;
             side++) {
            int64_t share =
                mipmap_extent(&selection->mipmap, side) / MAX(launch->grid[side == DOWN], 1);
            tile[side] = share > 1 ? (int64_t)1 << g_bit_storage(share - 1) : 1;
        }
    }
    ShortString text = text_short("%" PRId64 " x %" PRId64, tile[DOWN], tile[ACROSS]);
    prompt_open(&(Prompt){
        .label = "Tile rows x columns:", .text = text.text, .accept = accept_tile, .context = map});
}

static void use_trace(MapView *map, State *state, const TensorSelection *selection, Command command)
{
    if (!selection->mipmap.result->trace) {
        status_show(STYLE_FAINT, "This needs a traced run. Press %s to trace.",
                    keys_name(DO_TRACE, SCOPE_RUN));
    } else if (command == DO_READS && !selection_is_input(selection)) {
        writers_trace_reads(state, selection);
    } else if (selection_is_input(selection)) {
        selection_jump(state, NULL, -1);
    } else {
        map->writer_unit =
            map->by_writer ? (map->writer_unit + 1) % WRITER_UNIT_COUNT : WRITER_UNIT_BLOCK;
        map->by_writer = !map->by_writer || map->writer_unit != WRITER_UNIT_BLOCK;
    }
}

static Request handle(void *self, State *state, Command command)
{
    MapView *map = self;
    MapContent content;
    if (!get_content(map, state, &content))
        return UNHANDLED;
    lay_out(map, &content.selection);
    if (command == DO_ZOOM_IN || command == DO_ZOOM_OUT || command == DO_FIT) {
        int step = command == DO_ZOOM_IN ? 1 : -1;
        map->level = command == DO_FIT ? 0 : MAX(map->level + step, 0);
        map->zoomed = state->edits;
        map->centre = true;
    } else if (command == DO_READS && content.kind == PALETTE_USES) {
        state->debugger.shows_used = false;
        selection_jump(state, state->debugger.origin->spec->name, state->debugger.origin->flat);
    } else if (command == DO_WRITERS || command == DO_READS) {
        use_trace(map, state, &content.selection, command);
    } else if (command == DO_MODE && content.kind == PALETTE_WRITERS) {
        map->by_writer = false;
    } else if (command == DO_MODE) {
        map->mode = content.selection.comparison ? (map->mode + 1) % MODE_COUNT : MODE_ERROR;
        if (!content.selection.comparison)
            selection_jump(state, NULL, -1);
    } else if (command == DO_GRID && map->tile[DOWN]) {
        map->tile[DOWN] = map->tile[ACROSS] = 0;
    } else if (command == DO_GRID) {
        ask_tile(map, &content.selection);
    } else if (command == DO_ORIGIN || command == DO_STEP) {
        return element_keys_handle(state, &content.selection, command);
    } else {
        return handled_if(move_cursor(map, &content.selection, command) ||
                          selection_handle(state, command));
    }
    return HANDLED;
}

static bool click(void *self, State *state, int x, int y)
{
    MapView *map = self;
    MapContent content;
    if (!get_content(map, state, &content))
        return false;
    lay_out(map, &content.selection);
    const ViewportAxis *down = &map->viewport[DOWN], *across = &map->viewport[ACROSS];
    int row = viewport_axis_cell(down, (y - map->area.y) * down->stack);
    int column = viewport_axis_cell(across, x - map->area.x);
    if (row < 0 || column < 0)
        return false;
    /* A click cannot tell the two cells in a character apart, so choose the worse one. */
    Cells cells = cells_in_view(map);
    cells.first[DOWN] += row;
    cells.first[ACROSS] += column;
    cells.count[DOWN] =
        viewport_axis_cell(down, (y - map->area.y + 1) * down->stack - 1) > row ? 2 : 1;
    cells.count[ACROSS] = 1;
    float halves[2] = {0};
    mipmap_read(&content.selection.mipmap, &cells, halves);
    cells.first[DOWN] += fabsf(halves[1]) > fabsf(halves[0]);
    move_to(map, &content.selection, cells.first);
    return false;
}

static SourceLocation location(void *self G_GNUC_UNUSED, State *state)
{
    TensorSelection selection;
    return selection_get(state, &selection) ? writers_at_cursor(&selection).location : NO_LOCATION;
}

const ViewOps map_view = {
    .title = "Map",
    .size = sizeof(MapView),
    .scopes = SCOPE_TENSOR | SCOPE_MAP,
    .hints = {{DO_NEXT, "next error"},
              {DO_ORIGIN, "origin"},
              {DO_ZOOM_IN, "zoom"},
              {DO_MODE, "layer"},
              {DO_NEXT_TENSOR, "tensor"}},
    .shown_by = REQUEST_SHOW_MAP,
    .wheel_zooms = true,
    .draw = draw,
    .handle = handle,
    .click = click,
    .location = location,

};
