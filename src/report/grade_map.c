#include "report/grade_map.h"

GradeMap grade_map_of(const Comparison *output)
{
    const Layout *layout = &output->spec->layout;
    g_assert(output->elements > 1);
    GradeMap map = {.axis = layout->rank - 1};
    while (layout->shape[map.axis] == 1)
        map.axis--;
    map.columns = layout->shape[map.axis];
    map.rows = output->elements / map.columns;
    return map;
}

GradeCells grade_map_cover(const GradeMap *map, int64_t cell_rows, int64_t cell_columns)
{
    return (GradeCells){.cell_rows = cell_rows,
                        .cell_columns = cell_columns,
                        .height = (map->rows + cell_rows - 1) / cell_rows,
                        .width = (map->columns + cell_columns - 1) / cell_columns};
}

uint8_t *grade_map_read(const Comparison *output, const GradeCells *cells)
{
    const GradeMap map = grade_map_of(output);
    const uint8_t *grades = comparison_grades(output);
    uint8_t *worst = g_new0(uint8_t, cells->height * cells->width);
    int64_t bottom = MIN(cells->top + cells->height * cells->cell_rows, map.rows);
    for (int64_t row = cells->top; row < bottom; row++) {
        uint8_t *line = worst + (row - cells->top) / cells->cell_rows * cells->width;
        for (int64_t cell = 0; cell < cells->width; cell++) {
            int64_t left = cells->left + cell * cells->cell_columns;
            int64_t right = MIN(left + cells->cell_columns, map.columns);
            uint8_t most = line[cell];
#pragma omp simd reduction(max : most)
            for (int64_t column = left; column < right; column++)
                most = MAX(most, grades[row * map.columns + column]);
            line[cell] = most;
        }
    }
    return worst;
}

bool grade_map_is_readable(const Comparison *output)
{
    comparison_grades(output);
    return comparison_has_grades(output);
}
