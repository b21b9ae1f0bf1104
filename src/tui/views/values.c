/* The Values view: the numbers around the cursor, and histograms of the errors. */
#include "tui/heatmap/error_stats.h"
#include "tui/heatmap/selection.h"
#include "tui/views/element_keys.h"
#include "tui/views/placeholder.h"
#include "tui/views/view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef enum {
    MODE_NUMBERS,
    MODE_ULPS,
    MODE_BITS,
    MODE_HISTOGRAMS,
    MODE_COUNT,
} Mode;

enum {
    LINES_OF_OUTPUT = 3,
    NAME_WIDTH = 5,
    LEAST_ROWS = 4, /* of elements, which the histograms leave room for */
};

static const struct {
    const char *name;
    const char *lines[LINES_OF_OUTPUT];
} modes[MODE_COUNT] = {
    {"numbers", {"got", "want", "diff"}},
    {"units in the last place", {"got", "want", "ulps"}},
    {"bits", {"got", "want", "xor"}},
    {"histograms", {NULL}},
};

typedef struct {
    View view;
    Mode mode;
    int64_t first[SIDES];
    int64_t count[SIDES];
    int size[SIDES]; /* of one element on the screen */
    Rect area;       /* of the elements */
    ErrorStats *stats;
} ValuesView;

static ShortString code_text(const Format *format, uint64_t code)
{
    return text_short("0x%0*" PRIx64, (format->bits + 3) / 4, code);
}

/* With enough digits to tell neighbouring values of the format apart, where there is room. */
static ShortString value_label(const Format *format, double value, int width)
{
    int digits = format->kind == FORMAT_FLOAT ? format->mantissa_bits * 3 / 10 + 3 : 20;
    return draw_number(value, digits, width);
}

static ShortString line_text(const ValuesView *table, const TensorSelection *selection,
                             int64_t flat, int line, int width)
{
    const Format *format = selection->spec->format;
    if (selection_is_unwritten(selection, flat))
        return text_short("unwritten");
    if (!selection->comparison) {
        double value = handle_at(selection->values, flat);
        return table->mode == MODE_BITS ? code_text(format, format_encode(format, value))
                                        : value_label(format, value, width);
    }
    Element element = comparison_element(selection->comparison, flat);
    if (table->mode == MODE_BITS) {
        uint64_t want = format_encode(format, element.want);
        return code_text(format, (uint64_t[]){element.code, want, element.code ^ want}[line]);
    }
    if (line != 1 && element.grade == GRADE_UNWRITTEN)
        return text_short(line ? "-" : "unwritten");
    if (line < 2)
        return value_label(format, line ? element.want : element.got, width);
    double difference = element.got - element.want;
    if (table->mode == MODE_NUMBERS)
        return draw_number(difference, 3, width);
    double ulps = difference / format_ulp(format, element.want);
    return fabs(ulps) < 1e6 ? text_short("%+.*f", fabs(ulps) < 100 ? 2 : 0, ulps)
                            : draw_number(ulps, 3, width);
}

static int64_t flat_at(const TensorSelection *selection, const int64_t position[SIDES])
{
    const Mipmap *mipmap = &selection->mipmap;
    int64_t index[RANK_LIMIT];
    memcpy(index, mipmap->index, sizeof index);
    for (int side = 0; side < SIDES; side++) {
        if (mipmap->axes[side] >= 0)
            index[mipmap->axes[side]] = CLAMP(position[side], 0, mipmap_extent(mipmap, side) - 1);
    }
    return layout_flat(&mipmap->layout, index);
}

static int64_t cursor_on(const TensorSelection *selection, int side)
{
    return selection->mipmap.axes[side] < 0 ? 0
                                            : selection->mipmap.index[selection->mipmap.axes[side]];
}

static void lay_out(ValuesView *table, const TensorSelection *selection)
{
    const int rooms[SIDES] = {table->area.height, table->area.width};
    bool long_values = selection->spec->format->bits == 64;
    table->size[DOWN] = selection->comparison ? LINES_OF_OUTPUT + (rooms[DOWN] >= 20) : 1;
    table->size[ACROSS] = rooms[ACROSS] > 70 ? 14 : 12;
    if (selection->spec->format->bits <= 16)
        table->size[ACROSS] = rooms[ACROSS] > 100 ? 12 : 10;
    if (long_values)
        table->size[ACROSS] = 21;
    for (int side = 0; side < SIDES; side++) {
        int64_t extent = mipmap_extent(&selection->mipmap, side);
        table->count[side] = CLAMP(rooms[side] / table->size[side], 1, extent);
        table->first[side] = CLAMP(cursor_on(selection, side) - table->count[side] / 2, 0,
                                   extent - table->count[side]);
    }
}

static void draw_line(const ValuesView *table, const TensorSelection *selection, Pen pen,
                      int64_t row, int line, bool stale)
{
    int width = table->size[ACROSS];
    for (int64_t column = 0; column < table->count[ACROSS]; column++) {
        int64_t flat = flat_at(selection, (int64_t[]){row, table->first[ACROSS] + column});
        bool wrong =
            selection->comparison && comparison_grade(selection->comparison, flat) >= GRADE_WRONG;
        Style style = line == 2 ? STYLE_FAINT : STYLE_PLAIN;
        if (wrong && line != 1)
            style = STYLE_BAD;
        if (selection_is_unwritten(selection, flat))
            style = STYLE_WARNING;
        pen.background = flat == selection->flat ? STYLE_SELECTED : STYLE_PLAIN;
        pen_print(&pen, stale ? STYLE_FAINT : style, "%*s ", width - 1,
                  line_text(table, selection, flat, line, width - 2 + (width <= 10)).text);
    }
}

static void draw_table(ValuesView *table, const TensorSelection *selection, Rect *area,
                       int reserved, bool stale)
{
    int digits = strlen(text_short("%" PRId64, mipmap_extent(&selection->mipmap, DOWN) - 1).text);
    table->area = *area;
    rect_take_bottom(&table->area, reserved);
    Rect names =
        rect_take_left(&table->area, digits + 1 + (selection->comparison ? NAME_WIDTH : 0));
    Pen heading = pen_next(&table->area);
    rect_take_top(&names, 1);
    lay_out(table, selection);
    for (int64_t column = table->first[ACROSS];
         column < table->first[ACROSS] + table->count[ACROSS]; column++)
        pen_print(&heading, column == cursor_on(selection, ACROSS) ? STYLE_KEY : STYLE_FAINT,
                  "%*" PRId64 " ", table->size[ACROSS] - 1, column);
    int y = 0;
    for (int64_t row = table->first[DOWN]; row < table->first[DOWN] + table->count[DOWN]; row++) {
        for (int line = 0; line < MIN(table->size[DOWN], LINES_OF_OUTPUT); line++) {
            Pen pen = pen_at(names, y + line);
            pen_column(&pen, row == cursor_on(selection, DOWN) ? STYLE_KEY : STYLE_FAINT, -digits,
                       line ? "" : text_short("%" PRId64, row).text);
            if (selection->comparison)
                pen_print(&pen, STYLE_FAINT, " %s", modes[table->mode].lines[line]);
            draw_line(table, selection, pen_at(table->area, y + line), row, line, stale);
        }
        y += table->size[DOWN];
    }
    rect_take_top(area, 1 + y);
}

static void draw(void *self, State *state, Rect area, bool focused G_GNUC_UNUSED)
{
    ValuesView *table = self;
    TensorSelection selection;
    if (!selection_get(state, &selection)) {
        placeholder_draw(state, area);
        return;
    }
    area = rect_inset(area, 1, 0);
    Pen title = selection_draw_title(&selection, &area, false);
    if (table->mode == MODE_HISTOGRAMS && !selection.comparison)
        table->mode = MODE_NUMBERS;
    pen_text(&title, STYLE_STRONG, modes[table->mode].name);
    if (table->mode == MODE_HISTOGRAMS) {
        table->area = (Rect){0};
        error_stats_draw(&table->stats, selection.comparison, area);
        return;
    }
    int stats_height = 0;
    if (selection.comparison) {
        stats_height = error_stats_height(selection.comparison, CLAMP(area.height / 7, 2, 7));
        int64_t rows = MIN(mipmap_extent(&selection.mipmap, DOWN), LEAST_ROWS);
        if (area.height - stats_height < rows * LINES_OF_OUTPUT + 2)
            stats_height = 0;
    }
    draw_table(table, &selection, &area, stats_height + 1 + (area.height > 24),
               state_looks_stale(state));
    selection_draw_element(&selection, pen_next(&area));
    rect_take_top(&area, area.height > stats_height);
    if (stats_height)
        error_stats_draw(&table->stats, selection.comparison, rect_take_top(&area, stats_height));
}

static Request handle(void *self, State *state, Command command)
{
    ValuesView *table = self;
    TensorSelection selection;
    int64_t steps[SIDES];
    if (!selection_get(state, &selection))
        return UNHANDLED;
    if (command == DO_MODE) {
        table->mode = (table->mode + 1) % MODE_COUNT;
    } else if (selection_movement(command, table->count, steps)) {
        for (int side = 0; side < SIDES; side++)
            steps[side] += cursor_on(&selection, side);
        selection_move(&selection, flat_at(&selection, steps));
    } else if (command == DO_ORIGIN || command == DO_STEP) {
        return element_keys_handle(state, &selection, command);
    } else {
        return handled_if(selection_handle(state, command));
    }
    return HANDLED;
}

static bool click(void *self, State *state, int x, int y)
{
    ValuesView *table = self;
    TensorSelection selection;
    if (selection_get(state, &selection) && rect_contains(table->area, x, y)) {
        int64_t position[SIDES] = {table->first[DOWN] + (y - table->area.y) / table->size[DOWN],
                                   table->first[ACROSS] +
                                       (x - table->area.x) / table->size[ACROSS]};
        selection_move(&selection, flat_at(&selection, position));
    }
    return false;
}

static void clear_view(void *self)
{
    ValuesView *table = self;
    error_stats_free(table->stats);
}

const ViewOps values_view = {
    .title = "Values",
    .size = sizeof(ValuesView),
    .scopes = SCOPE_TENSOR | SCOPE_VALUES,
    .hints = {{DO_NEXT, "next error"},
              {DO_MODE, "ulps, bits, histograms"},
              {DO_NEXT_TENSOR, "tensor"}},
    .draw = draw,
    .handle = handle,
    .click = click,
    .clear = clear_view,
};
