#include "report/text_map.h"

#include "report/grade_map.h"
#include "verify/axis_names.h"

#include <inttypes.h>

enum {
    MAX_COLUMNS = 66,
    MAX_ROWS = 10,
    RULER_STEP = 16,
};

/* Powers of two, so that tiles line up with cells. */
static int64_t cell_size(int64_t extent, int most)
{
    int64_t size = 1;
    while (size * most < extent)
        size *= 2;
    return size;
}

static ShortString row_label(const Comparison *output, const GradeMap *map, int64_t row)
{
    Layout leading = output->spec->layout;
    leading.rank = map->axis;
    if (leading.rank > 1)
        return layout_index_text(&leading, row);
    return leading.rank ? text_short("%" PRId64, row) : text_short("%s", "");
}

static void append_axes(GString *text, const TensorSpec *spec, const GradeMap *map, int indent)
{
    g_string_append_printf(text, "%*s", indent, "");
    if (map->axis)
        g_string_append_printf(text, "down: %s; ", axis_list(spec, map->axis).text);
    g_string_append_printf(text, "across: %s\n", axis_label(spec, map->axis).text);
}

void text_map_append(GString *text, const Comparison *output, int indent)
{
    if (output->elements < 2 || !grade_map_is_readable(output))
        return;
    const GradeMap map = grade_map_of(output);
    const GradeCells cells =
        grade_map_cover(&map, cell_size(map.rows, MAX_ROWS), cell_size(map.columns, MAX_COLUMNS));
    g_autofree uint8_t *grades = grade_map_read(output, &cells);
    int margin = 0;
    for (int64_t top = 0; top < map.rows; top += cells.cell_rows)
        margin = MAX(margin, indent + (int)strlen(row_label(output, &map, top).text));

    g_string_append_printf(text, "%*s 0", margin, "");
    int64_t step = RULER_STEP * cells.cell_columns;
    for (int64_t column = step, last = 0; column < map.columns; last = column, column += step) {
        int used = (int)strlen(text_short("%" PRId64, last).text);
        g_string_append_printf(text, "%*s%" PRId64, RULER_STEP - used, "", column);
    }
    for (int64_t top = 0; top < map.rows; top += cells.cell_rows) {
        g_string_append_printf(text, "\n%*s ", margin, row_label(output, &map, top).text);
        const uint8_t *line = grades + top / cells.cell_rows * cells.width;
        for (int64_t cell = 0; cell < cells.width; cell++)
            g_string_append_c(text, comparison_grade_symbol(line[cell]));
    }
    g_string_append_c(text, '\n');
    if (axis_names_tell(output->spec))
        append_axes(text, output->spec, &map, indent);
    if (cells.cell_rows * cells.cell_columns > 1)
        g_string_append_printf(text, "%*sa cell shows the worst of %" PRId64 " x %" PRId64 "\n",
                               indent, "", cells.cell_rows, cells.cell_columns);
    g_string_append_printf(text, "%*s%s\n", indent, "", comparison_grade_legend);
}
