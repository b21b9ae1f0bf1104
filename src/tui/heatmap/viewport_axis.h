/* One direction of the map's viewport: it groups elements into cells, and places cells on the
 * screen. Lengths are in units. Across, a unit is a column; down, it is a row or half a row. */
#pragma once

#include "tui/heatmap/mipmap.h"

enum {
    VIEWPORT_LIMIT = 1024,
    VIEWPORT_LINE = -1, /* a line of the tile grid */
    VIEWPORT_OUTSIDE = -2,
    NUMBER_WIDTH = 9, /* width of a cell that shows its value as text */
};

typedef struct {
    /* Set by the caller. */
    int64_t extent;
    int64_t tile; /* 0 for no grid */
    int room;     /* available length in units; at least 1 */
    int stack;    /* units in one character */

    int shift; /* a cell covers 2^shift elements */
    int size;  /* the least units in one cell; cells stretch to fill the room */
    int64_t first;
    int count;                     /* visible cells */
    int length;                    /* units that the visible cells take */
    short cell_at[VIEWPORT_LIMIT]; /* each unit's cell, relative to `first` */
} ViewportAxis;

/* Zooms both of the viewport's axes in by `level` steps; at level 0 the whole tensor fits. Returns
 * the level reached, since zooming stops once cells are wide enough to show numbers. */
int viewport_axis_zoom(ViewportAxis *viewport, int level);

/* Scrolls just enough to show `element`, or centres it, and then fills in `cell_at`. */
void viewport_axis_show(ViewportAxis *axis, int64_t element, bool centre);

/* The cell at a unit, counted from `first`, or VIEWPORT_LINE or VIEWPORT_OUTSIDE. */
int viewport_axis_cell(const ViewportAxis *axis, int unit);

/* The first unit of the cell that holds `element`, which must be visible. */
int viewport_axis_unit(const ViewportAxis *axis, int64_t element);

/* The units that this cell takes. */
int viewport_axis_span(const ViewportAxis *axis, int64_t element);

int64_t viewport_axis_cell_count(const ViewportAxis *axis);

/* Whether its tiles are large enough at this zoom for their lines to be drawn. */
bool viewport_axis_has_lines(const ViewportAxis *axis);
