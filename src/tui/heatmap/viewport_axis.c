#include "tui/heatmap/viewport_axis.h"

enum {
    MIN_TILE = 3, /* grid lines closer than this many units are not drawn */
};

int64_t viewport_axis_cell_count(const ViewportAxis *axis)
{
    return ((axis->extent - 1) >> axis->shift) + 1;
}

bool viewport_axis_has_lines(const ViewportAxis *axis)
{
    return (axis->tile >> axis->shift) * axis->size >= MIN_TILE;
}

/* The thickness of a grid line in units. It is a whole character where cells are, to keep them
 * aligned with characters. */
static int line_size(const ViewportAxis *axis)
{
    if (!viewport_axis_has_lines(axis))
        return 0;
    return axis->size > 1 ? axis->stack : 1;
}

static bool fits(const ViewportAxis *axis)
{
    int64_t lines = line_size(axis) ? (axis->extent - 1) / axis->tile : 0;
    return viewport_axis_cell_count(axis) * axis->size + lines * line_size(axis) <= axis->room;
}

static void fit(ViewportAxis *axis, int largest)
{
    axis->size = 1;
    for (axis->shift = 0; !fits(axis);)
        axis->shift++;
    if (axis->shift)
        return;
    for (axis->size = largest; axis->size > 1 && !fits(axis);)
        axis->size--;
}

static bool step_in(ViewportAxis *down, ViewportAxis *across)
{
    if (down->shift || across->shift) {
        down->shift = MAX(down->shift - 1, 0);
        across->shift = MAX(across->shift - 1, 0);
    } else if (across->size < 2 || down->size < down->stack) {
        across->size = MAX(across->size, 2);
        down->size = MAX(down->size, down->stack);
    } else if (across->size < NUMBER_WIDTH) {
        across->size = NUMBER_WIDTH;
        down->size = down->stack;
    } else {
        return false;
    }
    return true;
}

int viewport_axis_zoom(ViewportAxis *viewport, int level)
{
    ViewportAxis *down = &viewport[DOWN], *across = &viewport[ACROSS];
    fit(across, NUMBER_WIDTH);
    fit(down, down->stack);
    int reached = 0;
    while (reached < level && step_in(down, across))
        reached++;
    return reached;
}

static bool starts_tile(const ViewportAxis *axis, int64_t cell)
{
    return line_size(axis) &&
           (cell << axis->shift) / axis->tile != ((cell - 1) << axis->shift) / axis->tile;
}

static int line_before(const ViewportAxis *axis, int cell)
{
    return cell && starts_tile(axis, axis->first + cell) ? line_size(axis) : 0;
}

static void lay_out(ViewportAxis *axis)
{
    g_assert(axis->room >= 1 && axis->room <= VIEWPORT_LIMIT);
    int used = 0;
    for (axis->count = 0; axis->first + axis->count < viewport_axis_cell_count(axis);
         axis->count++) {
        int needed = line_before(axis, axis->count) + axis->size;
        if (axis->count && used + needed > axis->room)
            break;
        used += needed;
    }
    /* The cells share what is left. Those that start on a character grow by whole characters. */
    int grain = axis->size > 1 ? axis->stack : 1, spare = MAX(axis->room - used, 0) / grain;
    axis->length = 0;
    for (int cell = 0; cell < axis->count; cell++) {
        int line = line_before(axis, cell);
        int share = spare * (cell + 1) / axis->count - spare * cell / axis->count;
        for (int i = 0; i < line + axis->size + share * grain && axis->length < axis->room; i++)
            axis->cell_at[axis->length++] = i < line ? VIEWPORT_LINE : cell;
    }
}

/* The first visible cell when `last` is the last visible one. */
static int64_t first_for(const ViewportAxis *axis, int64_t last)
{
    int length = axis->size;
    for (; last > 0; last--) {
        length += axis->size + (starts_tile(axis, last) ? line_size(axis) : 0);
        if (length > axis->room)
            break;
    }
    return last;
}

void viewport_axis_show(ViewportAxis *axis, int64_t element, bool centre)
{
    int64_t cell = element >> axis->shift;
    int64_t first = centre ? MAX(cell - axis->room / axis->size / 2, 0) : MIN(axis->first, cell);
    int64_t least = first_for(axis, cell),
            most = first_for(axis, viewport_axis_cell_count(axis) - 1);
    axis->first = CLAMP(first, least, most);
    lay_out(axis);
}

int viewport_axis_cell(const ViewportAxis *axis, int unit)
{
    return unit >= 0 && unit < axis->length ? axis->cell_at[unit] : VIEWPORT_OUTSIDE;
}

int viewport_axis_unit(const ViewportAxis *axis, int64_t element)
{
    int unit = 0;
    while (unit + 1 < axis->length && axis->cell_at[unit] != (element >> axis->shift) - axis->first)
        unit++;
    return unit;
}

int viewport_axis_span(const ViewportAxis *axis, int64_t element)
{
    int first = viewport_axis_unit(axis, element), span = 1;
    while (viewport_axis_cell(axis, first + span) == axis->cell_at[first])
        span++;
    return span;
}
