#include "report/watch_report.h"

#include "base/paths.h"
#include "report/details.h"
#include "report/record.h"
#include "run/reference/params_json.h"
#include "run/watch/fragment.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_ROWS = 256,
    MAX_COLUMNS = 16,
    DIGITS = 5,
};

static json_t *index_record(const int64_t index[3])
{
    return json_pack("[III]", (json_int_t)index[0], (json_int_t)index[1], (json_int_t)index[2]);
}

static json_t *pointer_record(const WatchValues *values, Watched pointer)
{
    int64_t bytes = 0;
    const WatchTensor *tensor = watch_values_tensor(values, pointer, &bytes);
    if (!tensor)
        return json_sprintf("0x%" PRIx64, pointer.low);
    return json_pack("{so sI sI}", "tensor", record_string(tensor->name), "offset",
                     (json_int_t)(bytes * 8 / tensor->format->bits), "byte_offset",
                     (json_int_t)bytes);
}

static json_t *watched_record(const WatchValues *values, Watched watched)
{
    const Component *component = watched.component;
    if (watched.state == WATCHED_UNSET)
        return json_string("unset");
    if (component->kind == COMPONENT_FLOAT)
        return params_json_number(format_decode(component->format, watched.low));
    if (component->kind == COMPONENT_POINTER)
        return pointer_record(values, watched);
    if (component->kind == COMPONENT_BOOL && watched.low <= 1)
        return json_boolean(watched.low);
    bool negative = component->kind == COMPONENT_SIGNED && watched.high == UINT64_MAX;
    bool fits = negative ? watched.low >> 63 : !watched.high && !(watched.low >> 63);
    if (fits && (component->kind == COMPONENT_SIGNED || component->kind == COMPONENT_UNSIGNED))
        return json_integer((json_int_t)watched.low);
    return json_string(watch_values_text(values, watched, 0).text);
}

static bool is_scalar(const WatchType *type)
{
    return type->components->len == 1 && !*g_array_index(type->components, Component, 0).name;
}

static json_t *value_record(const WatchValues *values, guint thread, guint hit)
{
    const WatchType *type =
        g_array_index(watch_values_thread(values, thread)->hits, WatchHit, hit).type;
    if (is_scalar(type))
        return watched_record(values, watch_values_at(values, thread, hit, 0));
    json_t *list = json_array();
    for (guint i = 0; i < type->components->len; i++)
        json_array_append_new(list,
                              watched_record(values, watch_values_at(values, thread, hit, i)));
    return list;
}

static void add_type(json_t *record, const WatchType *type)
{
    json_object_set_new(record, "type", record_string(type->name));
    if (is_scalar(type))
        return;
    json_t *names = json_array();
    for (guint i = 0; i < type->components->len; i++)
        json_array_append_new(names,
                              record_string(g_array_index(type->components, Component, i).name));
    json_object_set_new(record, "components", names);
}

static json_t *values_record(const WatchValues *values)
{
    json_t *list = json_array();
    json_auto_t *block = index_record(values->block);
    for (guint i = 0; !values->error && i < values->threads->len; i++) {
        const WatchThread *thread = watch_values_thread(values, i);
        json_auto_t *index = index_record(thread->index);
        for (guint hit = 0; hit < thread->hits->len; hit++) {
            json_t *entry = json_pack("{sO sO si so}", "block", block, "thread", index, "hit",
                                      (int)hit, "value", value_record(values, i, hit));
            const WatchType *type = g_array_index(thread->hits, WatchHit, hit).type;
            if (type != values->types->pdata[0])
                add_type(entry, type);
            json_array_append_new(list, entry);
        }
    }
    return list;
}

static Watched matrix_element(const WatchValues *values, const Fragment *fragment, int64_t wave,
                              int64_t hit, int64_t row, int64_t column)
{
    int lane = 0, component = 0;
    fragment_locate(fragment, row, column, &lane, &component);
    return watch_values_at(values, wave * values->wave + lane, hit, component);
}

/* The most hits that one of its lanes recorded. */
static int64_t wave_hits(const WatchValues *values, int64_t wave)
{
    int64_t hits = 0, end = MIN((wave + 1) * values->wave, values->threads->len);
    for (int64_t thread = wave * values->wave; thread < end; thread++)
        hits = MAX(hits, watch_values_thread(values, thread)->hits->len);
    return hits;
}

static json_t *matrix_record(const WatchValues *values, const Fragment *fragment, int64_t wave,
                             int64_t hit)
{
    json_t *rows = json_array();
    for (int row = 0; row < fragment->rows; row++) {
        json_t *elements = json_array();
        for (int column = 0; column < fragment->columns; column++) {
            Watched watched = matrix_element(values, fragment, wave, hit, row, column);
            json_array_append_new(elements, watched.component ? watched_record(values, watched)
                                                              : json_null());
        }
        json_array_append_new(rows, elements);
    }
    return json_pack("{si si so}", "wave", (int)wave, "hit", (int)hit, "rows", rows);
}

static json_t *matrices_record(const WatchValues *values, const Fragment *fragment)
{
    json_t *list = json_array();
    for (int64_t wave = 0; wave * values->wave < values->threads->len; wave++)
        for (int64_t hit = 0, hits = wave_hits(values, wave); hit < hits; hit++)
            json_array_append_new(list, matrix_record(values, fragment, wave, hit));
    return list;
}

static json_t *watch_record(const WatchValues *values)
{
    json_t *record =
        json_pack("{so si so so}", "file", record_string(values->location.file), "line",
                  values->location.line, "expression", record_string(values->expression), "block",
                  index_record(values->block));
    if (values->error) {
        g_autofree char *text = error_format(values->error);
        json_object_set_new(record, "error", record_string(text));
    } else if (values->types->len) {
        add_type(record, values->types->pdata[0]);
    }
    if (values->truncated)
        json_object_set_new(record, "truncated", json_true());
    return record;
}

/* A table has a row for each thread and a column for each hit. For a value with components, it has
 * a row for each hit of each thread and a column for each component. Matrices follow each other
 * downwards. */
typedef struct {
    const WatchValues *values;
    const Fragment *fragment; /* or NULL */
    bool by_component;
    int64_t columns;
    GPtrArray *rows; /* each is a list of cells, with the label first */
    int64_t left_out;
} Table;

static char **row_cells(const Table *table, int64_t thread, int64_t hit)
{
    char **cells = g_new0(char *, table->columns + 2);
    for (int64_t column = 0; column < table->columns; column++) {
        Watched watched = table->by_component ? watch_values_at(table->values, thread, hit, column)
                                              : watch_values_at(table->values, thread, column, 0);
        cells[column + 1] = g_strdup(watch_values_text(table->values, watched, DIGITS).text);
    }
    return cells;
}

static bool same_values(const Table *table, int64_t thread, int64_t other, int64_t hit)
{
    int64_t count = table->by_component ? table->values->component_count : table->values->hit_count;
    for (int64_t i = 0; i < count; i++) {
        int64_t at = table->by_component ? hit : i, component = table->by_component ? i : 0;
        Watched left = watch_values_at(table->values, thread, at, component);
        Watched right = watch_values_at(table->values, other, at, component);
        if (left.state != right.state || left.low != right.low || left.high != right.high)
            return false;
    }
    return true;
}

/* Neighbouring threads with the same values share a row. */
static void add_rows(Table *table, int64_t hit)
{
    int64_t threads = table->values->threads->len;
    for (int64_t first = 0, last; first < threads; first = last + 1) {
        for (last = first; last + 1 < threads && same_values(table, first, last + 1, hit);)
            last++;
        if (table->rows->len > MAX_ROWS) {
            table->left_out++;
            continue;
        }
        char **cells = row_cells(table, first, hit);
        cells[0] =
            g_strdup_printf("%s%s %" PRId64 "%s",
                            table->by_component ? text_short("hit %" PRId64 ", ", hit).text : "",
                            last > first ? "threads" : "thread", first,
                            last > first ? text_short("-%" PRId64, last).text : "");
        g_ptr_array_add(table->rows, cells);
    }
}

static void add_matrix_rows(Table *table, int64_t wave, int64_t hit)
{
    for (int row = 0; row < table->fragment->rows; row++) {
        if (table->rows->len > MAX_ROWS) {
            table->left_out++;
            continue;
        }
        char **cells = g_new0(char *, table->columns + 2);
        cells[0] = g_strdup_printf("wave %" PRId64 ", hit %" PRId64 ", row %d, %s", wave, hit, row,
                                   fragment_row_lanes(table->fragment, row).text);
        for (int64_t i = 0; i < table->columns; i++) {
            Watched watched = matrix_element(table->values, table->fragment, wave, hit, row, i);
            cells[i + 1] = g_strdup(watch_values_text(table->values, watched, DIGITS).text);
        }
        g_ptr_array_add(table->rows, cells);
    }
}

static char **heading_cells(const Table *table)
{
    char **heading = g_new0(char *, table->columns + 2);
    heading[0] = g_strdup(table->fragment ? fragment_text(table->fragment).text : "");
    for (int64_t i = 0; i < table->columns; i++)
        heading[i + 1] = table->by_component && !table->fragment
                             ? g_strdup(watch_values_component_name(table->values, i))
                             : g_strdup_printf("%s%" PRId64, table->fragment ? "" : "hit ", i);
    return heading;
}

static void append_rows(GString *text, const Table *table)
{
    int widths[MAX_COLUMNS + 1] = {0};
    for (guint row = 0; row < table->rows->len; row++)
        for (int64_t i = 0; i <= table->columns; i++)
            widths[i] = MAX(widths[i], (int)strlen(((char **)table->rows->pdata[row])[i]));
    for (guint row = 0; row < table->rows->len; row++) {
        char **cells = table->rows->pdata[row];
        g_string_append_printf(text, "    %-*s", widths[0], cells[0]);
        for (int64_t i = 1; i <= table->columns; i++)
            g_string_append_printf(text, "  %*s", widths[i], cells[i]);
        g_string_append_c(text, '\n');
    }
}

static void append_table(GString *text, const WatchValues *values, const Fragment *fragment)
{
    bool by_component = values->component_count > 1;
    int64_t all = by_component ? values->component_count : values->hit_count;
    const char *unit = by_component ? "component" : "hit";
    if (fragment) {
        all = fragment->columns;
        unit = "column";
    }
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    Table table = {.values = values,
                   .fragment = fragment,
                   .by_component = by_component,
                   .columns = MIN(all, MAX_COLUMNS),
                   .rows = rows};
    g_ptr_array_add(rows, heading_cells(&table));
    for (int64_t wave = 0; fragment && wave * values->wave < values->threads->len; wave++)
        for (int64_t hit = 0, hits = wave_hits(values, wave); hit < hits; hit++)
            add_matrix_rows(&table, wave, hit);
    for (int64_t hit = 0; !fragment && hit < (by_component ? values->hit_count : 1); hit++)
        add_rows(&table, hit);
    append_rows(text, &table);
    if (all > table.columns)
        g_string_append_printf(text, "    (%s more %s%s; --json has them)\n",
                               text_count(all - table.columns).text, unit,
                               text_plural(all - table.columns));
    if (table.left_out)
        g_string_append_printf(text, "    (%s more row%s; --json has them)\n",
                               text_count(table.left_out).text, text_plural(table.left_out));
}

static void append_watch(GString *text, const Recording *recording, const WatchValues *values,
                         const Fragment *fragment)
{
    if (values->error) {
        g_autofree char *reason = error_format(values->error);
        details_append_lines(text, reason, 2, G_MAXINT);
        return;
    }
    g_autofree char *file = paths_display(values->location.file);
    g_string_append_printf(text, "  %s:%d: watch '%s' in %s%s\n", file, values->location.line,
                           values->expression, watch_values_block_text(values).text,
                           recording_block_reason(recording));
    if (values->hit_count && values->component_count)
        append_table(text, values, fragment);
    ShortString shortfall = watch_values_shortfall(values);
    if (*shortfall.text)
        g_string_append_printf(text, "    %s\n", shortfall.text);
}

void watch_report_add(json_t *record, const Recording *recording, const char *matrix,
                      bool with_values)
{
    g_autoptr(GString) details = g_string_new(record_text(record, "details"));
    json_t *watches = json_array();
    for (guint i = 0; i < recording->watches->len; i++) {
        const WatchValues *values = recording->watches->pdata[i];
        Fragment fragment;
        bool fits = matrix && !values->error && fragment_find(values, matrix, &fragment);
        json_t *watch = watch_record(values);
        if (with_values)
            json_object_set_new(watch, "values", values_record(values));
        if (with_values && fits)
            json_object_set_new(watch, "matrices", matrices_record(values, &fragment));
        json_array_append_new(watches, watch);
        append_watch(details, recording, values, fits ? &fragment : NULL);
        if (matrix && !fits && !values->error && values->hit_count)
            g_string_append_printf(details, "    This value cannot be a fragment of %s on %s.\n",
                                   matrix, values->arch);
    }
    json_object_set_new(record, "watches", watches);
    if (recording->warning) {
        details_append_paragraph(details, recording->warning);
        json_object_set_new(record, "watch_warning", record_string(recording->warning));
    }
    if (recording->changed_verdict)
        json_object_set_new(record, "watch_changed_verdict", json_true());
    json_object_set_new(record, "details", record_string(details->str));
}
