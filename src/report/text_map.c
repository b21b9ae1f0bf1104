#include "report/text_map.h"

#include "verify/axis_names.h"

#include <inttypes.h>

enum {
    MAX_COLUMNS = 66,
    MAX_ROWS = 10,
    RULER_STEP = 16,
};

typedef struct {
    int axis; /* of the columns */
    int64_t rows, columns;
    int64_t cell_rows, cell_columns;
} Frame;

/* Powers of two, so that tiles line up with cells. */
static int64_t cell_size(int64_t extent, int most)
{
    int64_t size = 1;
    while (size * most < extent)
        size *= 2;
    return size;
}

static Frame frame_of(const Comparison *output)
{
    const Layout *layout = &output->spec->layout;
    Frame frame = {.axis = layout->rank - 1};
    while (layout->shape[frame.axis] == 1)
        frame.axis--;
    frame.columns = layout->shape[frame.axis];
    frame.rows = output->elements / frame.columns;
    frame.cell_rows = cell_size(frame.rows, MAX_ROWS);
    frame.cell_columns = cell_size(frame.columns, MAX_COLUMNS);
    return frame;
}

static ShortString row_label(const Comparison *output, const Frame *frame, int64_t row)
{
    Layout leading = output->spec->layout;
    leading.rank = frame->axis;
    if (leading.rank > 1)
        return layout_index_text(&leading, row);
    return leading.rank ? text_short("%" PRId64, row) : text_short("%s", "");
}

static void append_cells(GString *text, const Comparison *output, const Frame *frame, int64_t top)
{
    for (int64_t left = 0; left < frame->columns; left += frame->cell_columns) {
        int64_t right = MIN(left + frame->cell_columns, frame->columns);
        uint8_t worst = 0;
        for (int64_t row = top; row < MIN(top + frame->cell_rows, frame->rows); row++)
            for (int64_t column = left; column < right; column++)
                worst = MAX(worst, comparison_grades(output)[row * frame->columns + column]);
        g_string_append_c(text, comparison_grade_symbol(worst));
    }
}

static void append_axes(GString *text, const TensorSpec *spec, const Frame *frame, int indent)
{
    g_string_append_printf(text, "%*s", indent, "");
    if (frame->axis)
        g_string_append_printf(text, "down: %s; ", axis_list(spec, frame->axis).text);
    g_string_append_printf(text, "across: %s\n", axis_label(spec, frame->axis).text);
}

void text_map_append(GString *text, const Comparison *output, int indent)
{
    if (output->elements < 2)
        return;
    Frame frame = frame_of(output);
    int margin = 0;
    for (int64_t top = 0; top < frame.rows; top += frame.cell_rows)
        margin = MAX(margin, indent + (int)strlen(row_label(output, &frame, top).text));

    g_string_append_printf(text, "%*s 0", margin, "");
    int64_t step = RULER_STEP * frame.cell_columns;
    for (int64_t column = step, last = 0; column < frame.columns; last = column, column += step) {
        int used = (int)strlen(text_short("%" PRId64, last).text);
        g_string_append_printf(text, "%*s%" PRId64, RULER_STEP - used, "", column);
    }
    for (int64_t top = 0; top < frame.rows; top += frame.cell_rows) {
        g_string_append_printf(text, "\n%*s ", margin, row_label(output, &frame, top).text);
        append_cells(text, output, &frame, top);
    }
    g_string_append_c(text, '\n');
    if (axis_names_tell(output->spec))
        append_axes(text, output->spec, &frame, indent);
    if (frame.cell_rows * frame.cell_columns > 1)
        g_string_append_printf(text, "%*sa cell shows the worst of %" PRId64 " x %" PRId64 "\n",
                               indent, "", frame.cell_rows, frame.cell_columns);
    g_string_append_printf(text, "%*s%s\n", indent, "", comparison_grade_legend);
}
