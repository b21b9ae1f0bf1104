/* An output's grades as a picture. The columns are its last axis that has more than one element,
 * and the rows are all the axes before that. A cell holds the worst grade of its elements. */
#pragma once

#include "verify/comparison.h"

typedef struct {
    int axis; /* of the columns */
    int64_t rows, columns;
} GradeMap;

/* A rectangle of cells. Those at the map's edges may have fewer elements. */
typedef struct {
    int64_t top, left;               /* in elements */
    int64_t cell_rows, cell_columns; /* the elements of one cell */
    int64_t height, width;           /* in cells */
} GradeCells;

GradeMap grade_map_of(const Comparison *output);

/* The cells of this size that cover the whole map. */
GradeCells grade_map_cover(const GradeMap *map, int64_t cell_rows, int64_t cell_columns);

/* Their grades, row by row. The caller frees them. */
uint8_t *grade_map_read(const Comparison *output, const GradeCells *cells);

/* False if the grades were on a device, and are gone. */
bool grade_map_is_readable(const Comparison *output);
