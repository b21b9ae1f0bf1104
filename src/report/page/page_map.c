#include "report/page/page_map.h"

#include "report/grade_map.h"
#include "report/page/markup.h"
#include "report/record_parts.h"
#include "verify/axis_names.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_CELLS = 1 << 20,
    BYTES_PER_VALUE = 400, /* of the budget, for each mismatch whose numbers are given */
};

/* A letter for each of the legend's colours, from the best. */
static char letter_of(uint8_t grade)
{
    static const char symbols[] = ".123#NU";
    return (char)('a' + (strchr(symbols, comparison_grade_symbol(grade)) - symbols));
}

static void append_run(GString *runs, char letter, int64_t count)
{
    g_string_append_c(runs, letter);
    if (count > 1)
        g_string_append_printf(runs, "%" PRId64, count);
}

/* Run lengths: "a12b" is twelve cells of a, and one of b. The letter z repeats the last row. */
static GString *encode(const GradeCells *cells, const uint8_t *grades)
{
    char letters[256];
    for (int grade = 0; grade < 256; grade++)
        letters[grade] = letter_of((uint8_t)grade);
    GString *runs = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL), last = g_string_new(NULL);
    int64_t repeats = 0;
    for (int64_t row = 0; row < cells->height; row++, grades += cells->width) {
        g_string_truncate(line, 0);
        for (int64_t start = 0, end = 0; start < cells->width; start = end) {
            while (end < cells->width && letters[grades[end]] == letters[grades[start]])
                end++;
            append_run(line, letters[grades[start]], end - start);
        }
        if (g_string_equal(line, last)) {
            repeats++;
            continue;
        }
        if (repeats)
            append_run(runs, 'z', repeats);
        repeats = 0;
        g_string_append(runs, line->str);
        g_string_assign(last, line->str);
    }
    if (repeats)
        append_run(runs, 'z', repeats);
    return runs;
}

static json_t *layer_record(const GradeCells *cells, const GString *runs)
{
    return json_pack("[IIIIIIs]", (json_int_t)cells->top, (json_int_t)cells->left,
                     (json_int_t)cells->cell_rows, (json_int_t)cells->cell_columns,
                     (json_int_t)cells->height, (json_int_t)cells->width, runs->str);
}

/* Cells that are twice as long on the side that has more of them. */
static GradeCells coarsen(const GradeMap *map, const GradeCells *cells)
{
    bool is_tall = cells->height > cells->width;
    return grade_map_cover(map, cells->cell_rows << is_tall, cells->cell_columns << !is_tall);
}

static uint8_t *reduce(const GradeCells *fine, const uint8_t *grades, const GradeCells *coarse)
{
    int down = coarse->cell_rows > fine->cell_rows;
    uint8_t *worst = g_new0(uint8_t, coarse->height * coarse->width);
    for (int64_t row = 0; row < fine->height; row++) {
        for (int64_t column = 0; column < fine->width; column++) {
            uint8_t *cell = &worst[(row >> down) * coarse->width + (column >> !down)];
            *cell = MAX(*cell, grades[row * fine->width + column]);
        }
    }
    return worst;
}

static GradeCells add_overview(json_t *layers, const Comparison *output, size_t budget)
{
    const GradeMap map = grade_map_of(output);
    GradeCells cells = grade_map_cover(&map, 1, 1);
    if (!output->mismatches) {
        cells = grade_map_cover(&map, map.rows, map.columns);
        g_autoptr(GString) runs = encode(&cells, (uint8_t[]){GRADE_EXACT});
        json_array_append_new(layers, layer_record(&cells, runs));
        return cells;
    }
    while (cells.height * cells.width > MAX_CELLS)
        cells = coarsen(&map, &cells);
    for (uint8_t *grades = grade_map_read(output, &cells);;) {
        g_autofree uint8_t *fine = grades;
        g_autoptr(GString) runs = encode(&cells, fine);
        if (runs->len <= budget) {
            json_array_append_new(layers, layer_record(&cells, runs));
            return cells;
        }
        GradeCells coarse = coarsen(&map, &cells);
        grades = reduce(&cells, fine, &coarse);
        cells = coarse;
    }
}

static void add_window(json_t *layers, const Comparison *output, int64_t flat, size_t budget)
{
    const GradeMap map = grade_map_of(output);
    GradeCells cells = {.cell_rows = 1, .cell_columns = 1};
    cells.height = MIN(map.rows, (int64_t)sqrt((double)budget));
    cells.width = MIN(map.columns, (int64_t)budget / cells.height);
    cells.top = CLAMP(flat / map.columns - cells.height / 2, 0, map.rows - cells.height);
    cells.left = CLAMP(flat % map.columns - cells.width / 2, 0, map.columns - cells.width);
    g_autofree uint8_t *grades = grade_map_read(output, &cells);
    g_autoptr(GString) runs = encode(&cells, grades);
    json_array_append_new(layers, layer_record(&cells, runs));
}

static void add_value(json_t *values, const Comparison *output, int64_t flat)
{
    int64_t misses = handle_misses();
    g_autofree char *text = comparison_describe(output, flat);
    if (handle_misses() == misses)
        json_object_set_new(values, text_short("%" PRId64, flat).text, record_string(text));
}

static json_t *values_record(const Comparison *output, size_t budget)
{
    json_t *values = json_object();
    add_value(values, output, output->worst.flat);
    int64_t count = MIN(output->mismatches, (int64_t)budget / BYTES_PER_VALUE);
    for (int64_t flat = output->first.flat; flat >= 0 && count-- > 0;
         flat = count ? comparison_next_mismatch(output, flat, 1) : -1)
        add_value(values, output, flat);
    return values;
}

void page_map_append(GString *html, const Comparison *output, size_t budget)
{
    if (output->elements < 2 || (output->mismatches && !grade_map_is_readable(output)))
        return;
    const TensorSpec *spec = output->spec;
    const GradeMap map = grade_map_of(output);
    json_t *layers = json_array(), *shape = json_array();
    GradeCells cells = add_overview(layers, output, budget / 2);
    bool is_coarse = output->mismatches && cells.cell_rows * cells.cell_columns > 1;
    if (is_coarse) {
        add_window(layers, output, output->first.flat, budget / 8);
        add_window(layers, output, output->worst.flat, budget / 8);
    }
    for (int axis = 0; axis < spec->layout.rank; axis++)
        json_array_append_new(shape, json_integer(spec->layout.shape[axis]));
    json_auto_t *record = json_pack(
        "{so so si sI sI sI sI so so}", "name", record_string(spec->name), "shape", shape, "axis",
        map.axis, "rows", (json_int_t)map.rows, "columns", (json_int_t)map.columns, "first",
        (json_int_t)(output->mismatches ? output->first.flat : -1), "worst",
        (json_int_t)output->worst.flat, "layers", layers, "values",
        output->mismatches ? values_record(output, budget) : json_object());
    g_autofree char *data = json_dumps(record, JSON_COMPACT);
    markup_append(html, "<figure class=map data-map=\"%s\"><figcaption>", data);
    if (is_coarse)
        markup_append(html,
                      "A cell shows the worst of %" PRId64 " x %" PRId64
                      " elements, except near the first and worst mismatches. ",
                      cells.cell_rows, cells.cell_columns);
    if (map.axis)
        markup_append(html, "Down: %s. ", axis_list(spec, map.axis).text);
    markup_append(html,
                  "Across: %s.<noscript> The map needs scripts.</noscript></figcaption></figure>\n",
                  axis_label(spec, map.axis).text);
}
