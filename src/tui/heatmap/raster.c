#include "tui/heatmap/raster.h"

#include <inttypes.h>
#include <string.h>

int raster_stack(void)
{
    return theme_is_rich() && theme_is_unicode() ? 2 : 1;
}

static Tone tone_at(const Raster *raster, int row, int column)
{
    if (row == VIEWPORT_OUTSIDE || column == VIEWPORT_OUTSIDE)
        return TONE_NONE;
    if (row == VIEWPORT_LINE || column == VIEWPORT_LINE)
        return TONE_GRID;
    return palette_tone(&raster->palette,
                        raster->values[row * raster->viewport[ACROSS].count + column]);
}

static void draw_symbol(const Raster *raster, int x, int y, int row, int column)
{
    const Glyphs *glyphs = theme_glyphs();
    Tone tone = tone_at(raster, row, column);
    if (tone == TONE_GRID) {
        const char *line = row < 0 ? glyphs->across : glyphs->down;
        if (row == column)
            line = glyphs->crossing;
        draw_cell(x, y, g_utf8_get_char(line), theme_ink(STYLE_FAINT, STYLE_PLAIN));
    } else {
        float value = raster->values[row * raster->viewport[ACROSS].count + column];
        draw_cell(x, y, theme_is_rich() ? ' ' : palette_symbol(&raster->palette, value),
                  theme_tone(tone, raster->stale));
    }
}

/* Draws two cells in each character. Colour changes are most of the bytes in a frame, so the glyph
 * (upper half, lower half or space) is chosen to reuse the previous character's colours. */
static void draw_halves(const Raster *raster, int y, int upper_row, int lower_row)
{
    const ViewportAxis *across = &raster->viewport[ACROSS];
    Tone front = TONE_EXACT, back = TONE_EXACT;
    for (int x = 0; x < across->length; x++) {
        Tone upper = tone_at(raster, upper_row, across->cell_at[x]);
        Tone lower = tone_at(raster, lower_row, across->cell_at[x]);
        wchar_t glyph = L' ';
        if (upper == lower) {
            back = upper;
        } else {
            bool flipped = lower != TONE_NONE && (upper == back || lower == front);
            glyph = flipped ? L'▄' : L'▀';
            front = flipped ? lower : upper;
            back = flipped ? upper : lower;
        }
        draw_cell(raster->area.x + x, y, glyph, theme_tones(front, back, raster->stale));
    }
}

/* The number of cells between ruler labels: the smallest power of two that spans `units`. */
static int64_t label_step(const ViewportAxis *axis, int units)
{
    int64_t step = 1;
    while (step * axis->length < (int64_t)units * axis->count)
        step *= 2;
    return step;
}

static ShortString index_label(const ViewportAxis *axis, int cell)
{
    return text_short("%" PRId64, (axis->first + cell) << axis->shift);
}

/* The unit in the middle of the cell that holds `element`. */
static int middle_of(const ViewportAxis *axis, int64_t element)
{
    return viewport_axis_unit(axis, element) + (viewport_axis_span(axis, element) - 1) / 2;
}

static void draw_top_ruler(const Raster *raster)
{
    const ViewportAxis *axis = &raster->viewport[ACROSS];
    Rect line = {
        .x = raster->area.x, .y = raster->area.y - 1, .width = raster->area.width, .height = 1};
    int digits = strlen(index_label(axis, axis->count).text);
    int64_t step = label_step(axis, digits + 3);
    ShortString cursor_label = text_short("%" PRId64, raster->cursor[ACROSS]);
    int width = strlen(cursor_label.text);
    int cursor = MIN(middle_of(axis, raster->cursor[ACROSS]), line.width - width);
    for (int cell = 0; cell < axis->count; cell++) {
        if ((axis->first + cell) % step)
            continue;
        ShortString label = index_label(axis, cell);
        int x = middle_of(axis, (axis->first + cell) << axis->shift), end = x + strlen(label.text);
        Pen pen = pen_at(line, 0);
        pen_skip(&pen, x);
        if (end <= line.width && (end < cursor || x > cursor + width))
            pen_text(&pen, STYLE_FAINT, label.text);
    }
    Pen pen = pen_at(line, 0);
    pen_skip(&pen, cursor);
    pen_text(&pen, STYLE_KEY, cursor_label.text);
}

static void draw_side_ruler(const Raster *raster)
{
    const ViewportAxis *axis = &raster->viewport[DOWN];
    Rect strip = {.x = raster->area.x - raster->margin,
                  .y = raster->area.y,
                  .width = raster->margin - 1,
                  .height = raster->area.height};
    int64_t step =
        label_step(axis, axis->size >= axis->stack && !axis->shift ? 1 : 3 * axis->stack);
    int cursor = middle_of(axis, raster->cursor[DOWN]) / axis->stack;
    for (int cell = 0; cell < axis->count; cell++) {
        int row = middle_of(axis, (axis->first + cell) << axis->shift) / axis->stack;
        Pen pen = pen_at(strip, row);
        if (row != cursor && (axis->first + cell) % step == 0)
            pen_column(&pen, STYLE_FAINT, -strip.width, index_label(axis, cell).text);
    }
    Pen pen = pen_at(strip, cursor);
    pen_column(&pen, STYLE_KEY, -strip.width, text_short("%" PRId64, raster->cursor[DOWN]).text);
}

void raster_draw(const Raster *raster)
{
    const ViewportAxis *down = &raster->viewport[DOWN], *across = &raster->viewport[ACROSS];
    for (int unit = 0; unit < down->length; unit += down->stack) {
        int y = raster->area.y + unit / down->stack;
        if (down->stack == 2 && down->size == 1) {
            draw_halves(raster, y, down->cell_at[unit], viewport_axis_cell(down, unit + 1));
            continue;
        }
        for (int x = 0; x < across->length; x++)
            draw_symbol(raster, raster->area.x + x, y, down->cell_at[unit], across->cell_at[x]);
    }
    draw_top_ruler(raster);
    draw_side_ruler(raster);
}

void raster_label(const Raster *raster, int row, int column, const char *text)
{
    const ViewportAxis *down = &raster->viewport[DOWN], *across = &raster->viewport[ACROSS];
    Pen pen = pen_at(raster->area, middle_of(down, down->first + row) / down->stack);
    pen_skip(&pen, middle_of(across, across->first + column) - (across->size - 1) / 2);
    pen_ink(&pen, theme_tone(tone_at(raster, row, column), raster->stale),
            text_short("%*s", across->size - 1, text).text);
}

/* A bracket covers up to two cells. It takes the more severe tone, so that it hides no mismatch. */
static void draw_bracket(const Raster *raster, int x, int y, wchar_t bracket)
{
    const ViewportAxis *down = &raster->viewport[DOWN];
    int column = viewport_axis_cell(&raster->viewport[ACROSS], x);
    Tone tone = MAX(tone_at(raster, viewport_axis_cell(down, y * down->stack), column),
                    tone_at(raster, viewport_axis_cell(down, (y + 1) * down->stack - 1), column));
    bool highlighted = tone >= TONE_OVER_1 && tone <= TONE_READ;
    Ink ink = theme_tone(theme_is_rich() || highlighted ? tone : TONE_NONE, raster->stale);
    ink.attributes |= A_BOLD;
    draw_cell(raster->area.x + x, raster->area.y + y, bracket, ink);
}

void raster_draw_cursor(const Raster *raster)
{
    const ViewportAxis *down = &raster->viewport[DOWN], *across = &raster->viewport[ACROSS];
    int x = viewport_axis_unit(across, raster->cursor[ACROSS]);
    int y = middle_of(down, raster->cursor[DOWN]) / down->stack;
    int span = viewport_axis_span(across, raster->cursor[ACROSS]), inside = span > 3;
    if (y >= raster->area.height)
        return;
    draw_bracket(raster, x - 1 + inside, y, '[');
    draw_bracket(raster, MIN(x + span - inside, raster->area.width), y, ']');
}
