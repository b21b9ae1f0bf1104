#include "report/origin_record.h"

#include "report/details.h"
#include "report/record_parts.h"
#include "run/reference/params_json.h"
#include "run/replay/origin_rows.h"
#include "run/replay/origin_summary.h"
#include "run/replay/replay_text.h"
#include "run/replay/shadow.h"

enum {
    ALIKE_ROWS = 2, /* that are shown under one row */
    WIDEST_ROW = 8,
    DEEPEST_ROW = 200,
    PATH_ENDS = 40, /* rows that are shown at each end of a longer path to a NaN */
};

typedef struct {
    const Origin *origin;
    GHashTable *opened; /* the kinds of row that have been */
    const GArray *path; /* to a NaN or an infinity, which is always opened */
} Tree;

static json_t *index_record(const int64_t *index, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_integer(index[i]));
    return array;
}

void origin_record_add_thread(json_t *record, const Replay *replay, Thread thread)
{
    const ReplayWave *wave = replay_wave(replay, thread.wave);
    int64_t block[3], index[3];
    replay_block_index(wave->block, block);
    replay_thread_index(replay, thread, index);
    json_object_update_new(
        record, json_pack("{si so so si si}", "launch", wave->block->number.launch + 1, "block",
                          index_record(block, 3), "thread", index_record(index, 3), "wave",
                          thread.wave - wave->first_wave, "lane", thread.lane));
}

static char *kind_of(const Origin *origin, OriginRow row)
{
    const OriginNode *node = origin_node(origin, row.node);
    const ReplaySite *site = origin_site(origin, node);
    return g_strdup_printf("%d %d %d %d", site->line_number, site->location.column, node->kind,
                           row.term >= 0);
}

static json_t *row_fields(const Origin *origin, OriginRow row)
{
    json_t *record =
        json_pack("{so so so}", "what", record_string(origin_row_text(origin, row).text), "value",
                  params_json_number(origin_row_value(origin, row)), "text",
                  record_string(origin_row_value_text(origin, row).text));
    const SourceLocation location = origin_row_location(origin, row);
    if (location.file) {
        record_add_location(record, location);
        origin_record_add_thread(record, origin->replay,
                                 origin_thread(origin, origin_node(origin, row.node)));
        json_object_set_new(record, "by", record_string(origin_row_thread_text(origin, row).text));
    }
    return record;
}

/* `on_path` is the row's position in the path, or -1. */
static json_t *row_record(const Tree *tree, OriginRow row, int on_path, int depth)
{
    const Origin *origin = tree->origin;
    json_t *record = row_fields(origin, row), *sources = json_array();
    json_object_set_new(record, "sources", sources);
    const int ahead = on_path < 0 ? 0 : (int)tree->path->len - 1 - on_path;
    if (on_path == PATH_ENDS && ahead > PATH_ENDS) {
        const int next = on_path + ahead - PATH_ENDS + 1;
        json_object_set_new(record, "skipped", json_integer(next - on_path - 1));
        json_array_append_new(
            sources, row_record(tree, g_array_index(tree->path, OriginRow, next), next, depth + 1));
        return record;
    }
    g_autoptr(GArray) below = origin_rows_below(origin, row);
    const bool opens = g_hash_table_add(tree->opened, kind_of(origin, row)) || on_path >= 0;
    const OriginRow *next = ahead ? &g_array_index(tree->path, OriginRow, on_path + 1) : NULL;
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; opens && depth < DEEPEST_ROW && i < below->len; i++) {
        const OriginRow source = g_array_index(below, OriginRow, i);
        const bool is_next = next && next->node == source.node && next->term == source.term;
        const bool is_new = g_hash_table_add(shown, kind_of(origin, source));
        if (!is_next && (json_array_size(sources) >= WIDEST_ROW || (!is_new && i >= ALIKE_ROWS)))
            continue;
        next = is_next ? NULL : next;
        json_array_append_new(sources,
                              row_record(tree, source, is_next ? on_path + 1 : -1, depth + 1));
    }
    json_object_set_new(record, "more",
                        json_integer(below->len - (json_int_t)json_array_size(sources)));
    return record;
}

static json_t *loads_record(const Origin *origin)
{
    json_t *records = json_array();
    g_autoptr(GArray) loads = origin_summary_loads(origin);
    for (guint i = 0; i < loads->len; i++) {
        const OriginLoad *load = &g_array_index(loads, OriginLoad, i);
        const int64_t *flats = (const int64_t *)(void *)load->flats->data;
        json_t *record = json_pack("{so so so}", "tensor", record_string(load->spec->name), "text",
                                   record_string(origin_summary_load_text(load).text), "elements",
                                   index_record(flats, flats[0] < 0 ? 0 : (int)load->flats->len));
        record_add_location(record, load->location);
        json_array_append_new(records, record);
    }
    return records;
}

static json_t *shadow_record(const Origin *origin)
{
    static const char *const names[] = {NULL, "overflow", "underflow", "rounding"};
    const Shadow shadow = shadow_evaluate(origin);
    json_t *record = json_pack("{so sb so}", "value", params_json_number(shadow.value), "whole",
                               shadow.is_whole, "loss", record_string(names[shadow.loss]));
    if (shadow.verdict != SHADOW_UNDECIDED)
        json_object_set_new(record, "right", json_boolean(shadow.verdict == SHADOW_CURES));
    g_autofree char *text = shadow_summary(origin, &shadow);
    json_object_set_new(record, "text", record_string(text));
    if (shadow.loss)
        record_add_location(record, origin_location(origin, origin_node(origin, shadow.node)));
    if (shadow.cancelling_node >= 0) {
        json_t *place = json_object();
        record_add_location(place,
                            origin_location(origin, origin_node(origin, shadow.cancelling_node)));
        json_object_set_new(record, "cancellation", place);
    }
    return record;
}

json_t *origin_record(const Origin *origin)
{
    int64_t index[RANK_LIMIT];
    layout_index(&origin->spec->layout, origin->flat, index);
    g_autofree char *remarks = origin_summary_remarks(origin);
    json_t *record = json_pack("{so so so so sb so}", "element",
                               record_string(origin_summary_element(origin).text), "tensor",
                               record_string(origin->spec->name), "index",
                               index_record(index, origin->spec->layout.rank), "device",
                               record_string(origin->replay->device), "complete",
                               !origin->shortfall, "remarks", record_string(remarks));
    if (!origin_is_written(origin))
        return record;
    guint first = 0;
    g_autoptr(GArray) path = origin_rows_to_non_finite(origin, &first);
    g_autoptr(GHashTable) opened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Tree tree = {.origin = origin, .opened = opened, .path = path};
    const LogBlock *block =
        replay_wave(origin->replay, origin_thread(origin, origin_node(origin, 0)).wave)->block;
    json_object_update_new(record,
                           json_pack("{so so so so}", "writer",
                                     record_string(replay_block_text(origin->replay, block).text),
                                     "tree", row_record(&tree, ORIGIN_ROOT, 0, 0), "inputs",
                                     loads_record(origin), "shadow", shadow_record(origin)));
    if (path->len > 1)
        json_object_set_new(record, "non_finite",
                            row_fields(origin, g_array_index(path, OriginRow, first)));
    return record;
}

static ShortString place_text(const json_t *record)
{
    if (!*record_text(record, "file"))
        return (ShortString){0};
    return replay_line_text((SourceLocation){.file = record_text(record, "file"),
                                             .line = (int)record_integer(record, "line")});
}

static int widest_place(const json_t *row)
{
    int widest = (int)strlen(place_text(row).text);
    const json_t *sources = json_object_get(row, "sources");
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const int own = widest_place(json_array_get(sources, i));
        widest = MAX(widest, own);
    }
    return widest;
}

/* A row's only source goes straight below it, and several are each indented behind a +. */
static void append_row(GString *text, const json_t *row, int width, const char *first,
                       const char *rest)
{
    const json_t *sources = json_object_get(row, "sources");
    const size_t count = json_array_size(sources);
    const json_int_t more = record_integer(row, "more");
    const char *by = record_text(row, "by"), *block = strchr(by, ',');
    g_string_append_printf(text, "    %-*s  %-15.*s %13s  %s%s%s%s\n", width, place_text(row).text,
                           (int)strcspn(by, ","), by, record_text(row, "text"), first,
                           record_text(row, "what"), block ? block : "",
                           more && !count ? " ..." : "");
    if (record_integer(row, "skipped"))
        g_string_append_printf(text, "%*s%s... through %s more operations\n", width + 37, "", rest,
                               text_count(record_integer(row, "skipped")).text);
    if (count == 1 && !more) {
        append_row(text, json_array_get(sources, 0), width, rest, rest);
        return;
    }
    g_autofree char *branch = g_strconcat(rest, "+ ", NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *below = g_strconcat(rest, i + 1 < count || more ? "| " : "  ", NULL);
        append_row(text, json_array_get(sources, i), width, branch, below);
    }
    if (count && more)
        g_string_append_printf(text, "%*s%sand %s more\n", width + 37, "", branch,
                               text_count(more).text);
}

void origin_record_append_text(GString *text, const json_t *record)
{
    const json_t *tree = json_object_get(record, "tree"),
                 *inputs = json_object_get(record, "inputs");
    if (*record_text(record, "error")) {
        g_autofree char *reason = g_strconcat("No origin: ", record_text(record, "error"), NULL);
        details_append_lines(text, reason, 2, G_MAXINT);
    }
    if (tree) {
        g_string_append_printf(
            text, "  origin of %s%s, in %s:\n", record_text(record, "element"),
            json_is_true(json_object_get(record, "shrunk")) ? " in the smaller case" : "",
            record_text(record, "writer"));
        append_row(text, tree, widest_place(tree), "", "");
        g_string_append(text, json_array_size(inputs) ? "  It used:\n" : "  It used no input.\n");
    }
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *load = json_array_get(inputs, i);
        g_string_append_printf(text, "    %s, loaded at %s\n", record_text(load, "text"),
                               place_text(load).text);
    }
    if (*record_text(record, "remarks"))
        details_append_paragraph(text, record_text(record, "remarks"));
    if (tree)
        details_append_paragraph(text, record_text(json_object_get(record, "shadow"), "text"));
}
