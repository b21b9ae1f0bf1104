#include "run/replay/origin_rows.h"

#include "run/replay/evaluation.h"
#include "run/replay/replay_text.h"

#include <inttypes.h>
#include <math.h>

static int first_source(const Origin *origin, const OriginNode *node)
{
    return origin_edges(origin, node)->node;
}

static bool is_extreme(const OriginNode *node)
{
    return node->kind == FLOW_MAX || node->kind == FLOW_MIN;
}

/* A copy between registers, or the max(x, x) with which a compiler quiets a NaN. */
static bool is_silent(const Origin *origin, const OriginNode *node)
{
    const bool is_copy = node->kind == FLOW_BITS && node->edge_count == 1;
    if (!is_copy && !(is_extreme(node) && node->edge_count == 2 &&
                      origin_edges(origin, node)[1].node == first_source(origin, node)))
        return false;
    const double source = origin_node(origin, first_source(origin, node))->value;
    return source == node->value || isnan(source) || !replay_float_format(node->number);
}

static int skip_silent(const Origin *origin, int node)
{
    while (is_silent(origin, origin_node(origin, node)))
        node = first_source(origin, origin_node(origin, node));
    return node;
}

static const char *call_of(const Origin *origin, const OriginNode *node)
{
    const bool computes =
        node->kind <= FLOW_SELECT || (node->kind >= FLOW_SUM && node->kind <= FLOW_OTHER);
    return computes ? origin->calls[replay_step_of(origin->replay, node->op)->site] : NULL;
}

/* The same operation on the same line, perhaps in another lane or before a trip through memory; or
 * -1. A narrow sum is rounded after every term. */
static int continued_at(const Origin *origin, const OriginNode *head, int index)
{
    const int line = origin_site(origin, head)->line_number;
    const OriginNode *node = origin_node(origin, index);
    while (is_silent(origin, node) ||
           (node->edge_count == 1 && origin_is_move(node) && node->kind > FLOW_SELECT) ||
           (node->kind == FLOW_CONVERT && replay_float_format(node->number) &&
            origin_site(origin, node)->line_number == line)) {
        index = first_source(origin, node);
        node = origin_node(origin, index);
    }
    return node->kind == head->kind && origin_site(origin, node)->line_number == line &&
                   !call_of(origin, node)
               ? index
               : -1;
}

typedef struct {
    OriginRow row;
    int op; /* that took it in */
} Term;

static int compare_terms(const void *left, const void *right)
{
    return ((const Term *)left)->op - ((const Term *)right)->op;
}

static bool is_zero_constant(const OriginNode *node)
{
    return node->kind == ORIGIN_CONSTANT && node->value == 0;
}

/* A part that a sum takes in twice is opened only once, so the terms cannot outnumber the edges. */
static void add_terms(const Origin *origin, int head, GArray *rows)
{
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(OriginRow));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_array_append_val(waiting, ((OriginRow){.node = head}));
    for (guint next = 0; next < waiting->len; next++) {
        const OriginRow part = g_array_index(waiting, OriginRow, next);
        const OriginNode *node = origin_node(origin, part.node);
        const int products = node->kind == FLOW_SUM ? node->products : 0;
        for (int i = products * node->factors; i < node->edge_count; i++) {
            const OriginEdge *edge = &origin_edges(origin, node)[i];
            const int inner = edge->absolute || (edge->negate && is_extreme(node))
                                  ? -1
                                  : continued_at(origin, origin_node(origin, head), edge->node);
            Term term = {.row = {.node = inner >= 0 ? inner : skip_silent(origin, edge->node),
                                 .term = -1,
                                 .negated = part.negated ^ edge->negate},
                         .op = node->op};
            const bool is_new = g_hash_table_add(seen, GINT_TO_POINTER(term.row.node));
            if (inner >= 0 && is_new)
                g_array_append_val(waiting, term.row);
            else if (is_new || !is_extreme(node))
                g_array_append_val(terms, term);
        }
        for (int i = 0; i < products; i++)
            g_array_append_val(
                terms, ((Term){.row = {.node = part.node, .term = i, .negated = part.negated},
                               .op = node->op}));
    }
    g_array_sort(terms, compare_terms);
    /* The zero that a long sum starts from is no term. */
    const bool is_long = origin_node(origin, head)->kind == FLOW_SUM && terms->len > 2;
    for (guint i = 0; i < terms->len; i++) {
        OriginRow row = g_array_index(terms, Term, i).row;
        row.is_added = origin_node(origin, head)->kind == FLOW_SUM;
        if (!is_long || i > 1 || !is_zero_constant(origin_node(origin, row.node)))
            g_array_append_val(rows, row);
    }
}

static void add_arguments(const Origin *origin, int head, GArray *rows)
{
    const ReplaySite *call = origin_site(origin, origin_node(origin, head));
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_array_append_val(waiting, head);
    for (guint next = 0; next < waiting->len; next++) {
        const OriginNode *node = origin_node(origin, g_array_index(waiting, int, next));
        for (int i = 0; i < node->edge_count; i++) {
            const OriginRow row = {.node = skip_silent(origin, origin_edges(origin, node)[i].node),
                                   .term = -1};
            const OriginNode *source = origin_node(origin, row.node);
            if (source->kind == ORIGIN_CONSTANT ||
                !g_hash_table_add(seen, GINT_TO_POINTER(row.node)))
                continue;
            const ReplaySite *site = origin_site(origin, source);
            if (call_of(origin, source) && site->line_number == call->line_number &&
                site->location.column == call->location.column)
                g_array_append_val(waiting, row.node);
            else
                g_array_append_val(rows, row);
        }
    }
}

static bool is_product(const OriginNode *node)
{
    return node->kind == FLOW_SUM && node->products == 1 && node->edge_count == node->factors;
}

GArray *origin_rows_below(const Origin *origin, OriginRow row)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(OriginRow));
    const OriginNode *node = origin_node(origin, row.node);
    if (row.term < 0 && call_of(origin, node)) {
        add_arguments(origin, row.node, rows);
    } else if (row.term < 0 && !is_product(node) && (node->kind == FLOW_SUM || is_extreme(node))) {
        add_terms(origin, row.node, rows);
    } else {
        const OriginEdge *edges =
            origin_edges(origin, node) + MAX(row.term, 0) * (ptrdiff_t)node->factors;
        for (int i = 0; i < (row.term < 0 ? node->edge_count : node->factors); i++)
            g_array_append_val(rows, ((OriginRow){.node = skip_silent(origin, edges[i].node),
                                                  .term = -1,
                                                  .negated = edges[i].negate}));
    }
    return rows;
}

double origin_row_value(const Origin *origin, OriginRow row)
{
    const OriginNode *node = origin_node(origin, row.node);
    return row.term < 0 ? node->value : evaluation_product(origin, node, row.term, NULL);
}

ShortString origin_row_value_text(const Origin *origin, OriginRow row)
{
    const OriginNode *node = origin_node(origin, row.node);
    if (node->kind == ORIGIN_UNSET)
        return text_short("unset");
    return replay_number_text(origin_row_value(origin, row), node->number);
}

static ShortString global_text(const Origin *origin, const OriginNode *node)
{
    int64_t flat = 0, offset = 0;
    const TensorSpec *spec = origin_element(origin, node, &flat);
    if (!spec)
        return text_short("memory that is no tensor's");
    if (flat >= 0)
        return text_short("%s%s", spec->name, layout_index_text(&spec->layout, flat).text);
    replay_tensor_at(origin->replay, origin_address(origin, node), &offset);
    offset /= spec->format->bits;
    const bool is_inside = offset >= 0 && offset < layout_span(&spec->layout);
    return text_short("%s %s, at offset %" PRId64, is_inside ? "the padding of" : "outside",
                      spec->name, offset);
}

static ShortString place_text(const Origin *origin, const OriginNode *node)
{
    const MemoryKind memory = replay_op(origin->replay, node->op)->flow->memory;
    if (memory == MEMORY_GLOBAL)
        return global_text(origin, node);
    const int64_t byte = (int64_t)(origin_address(origin, node) / 8);
    const LogBlock *block = replay_wave(origin->replay, origin_thread(origin, node).wave)->block;
    return memory == MEMORY_LDS ? replay_lds_text(block, byte)
                                : text_short("byte %" PRId64 " of scratch", byte);
}

static ShortString access_text(const Origin *origin, const OriginNode *node)
{
    const MemoryKind memory = replay_op(origin->replay, node->op)->flow->memory;
    const bool stores = node->kind == FLOW_STORE;
    const ShortString place = place_text(origin, node);
    if (memory == MEMORY_GLOBAL)
        return text_short("%s %s", stores ? "stored to" : "loaded from", place.text);
    return text_short("%s %s%s", stores ? "written to" : "read from", place.text,
                      node->edge_count ? "" : ", which nothing wrote");
}

static ShortString fold_text(const Origin *origin, OriginRow row)
{
    const OriginNode *node = origin_node(origin, row.node);
    g_autoptr(GArray) rows = origin_rows_below(origin, row);
    const ShortString count = text_count(rows->len);
    if (is_extreme(node))
        return text_short("%s of %s", node->kind == FLOW_MAX ? "max" : "min", count.text);
    if (rows->len == 2 &&
        g_array_index(rows, OriginRow, 0).negated != g_array_index(rows, OriginRow, 1).negated)
        return text_short("difference");
    return text_short("sum of %s term%s", count.text, text_plural(rows->len));
}

static ShortString operation_text(const Origin *origin, OriginRow row)
{
    static const char *const names[] = {
        [FLOW_BITS] = "bits put together",
        [FLOW_SELECT] = "chosen by a condition",
        [FLOW_SHUFFLE] = "taken from another lane",
        [FLOW_LAUNCH] = "set by the launch: an index or an argument",
        [FLOW_ARGUMENT] = "kernel argument",
        [FLOW_OUT_OF_RANGE] = "outside its buffer's range",
        [FLOW_CONDITION] = "result of a comparison",
        [FLOW_MEDIAN] = "median of 3",
        [FLOW_DIVIDE] = "quotient",
        [FLOW_RECIPROCAL] = "reciprocal",
        [FLOW_INVERSE_ROOT] = "rsqrt",
        [FLOW_ROOT] = "sqrt",
        [FLOW_EXP2] = "exp2",
        [FLOW_LOG2] = "log2",
        [FLOW_SINE] = "sine, of turns",
        [FLOW_COSINE] = "cosine, of turns",
        [FLOW_LDEXP] = "ldexp",
        [ORIGIN_CONSTANT] = "constant",
        [ORIGIN_UNSET] = "never written",
        [ORIGIN_CUT] = "not followed further",
    };
    const OriginNode *node = origin_node(origin, row.node);
    if (call_of(origin, node))
        return text_short("%s()", call_of(origin, node));
    if (node->kind == FLOW_LOAD || node->kind == FLOW_STORE)
        return access_text(origin, node);
    if (node->kind == FLOW_SUM || is_extreme(node))
        return fold_text(origin, row);
    if (node->kind == FLOW_CONVERT)
        return text_short("converted to %s",
                          node->number >= 0 ? format_at(node->number)->name : "an integer");
    if (node->kind == FLOW_BITS && node->edge_count == 1)
        return text_short("some of the bits of");
    const char *assembly = origin_site(origin, node)->assembly;
    return names[node->kind] ? text_short("%s", names[node->kind])
                             : text_short("%.*s", (int)strcspn(assembly, " "), assembly);
}

static bool passes_on(const Origin *origin, const OriginNode *node)
{
    if (node->edge_count != 1 || call_of(origin, node))
        return is_silent(origin, node);
    if (node->kind == FLOW_LOAD)
        return replay_op(origin->replay, node->op)->flow->memory != MEMORY_GLOBAL &&
               replay_op(origin->replay, node->op)->flow->memory != MEMORY_LDS;
    return origin_is_move(node) || node->kind == FLOW_CONVERT;
}

/* A word or two for a factor: the element that was read, or the operation that made it. */
static ShortString factor_text(const Origin *origin, OriginRow row)
{
    while (passes_on(origin, origin_node(origin, row.node)))
        row.node = first_source(origin, origin_node(origin, row.node));
    const OriginNode *node = origin_node(origin, row.node);
    if (node->kind == FLOW_LOAD)
        return place_text(origin, node);
    if (call_of(origin, node))
        return operation_text(origin, row);
    if (node->kind == FLOW_SUM)
        return text_short("%s", is_product(node) ? "a product" : "a sum");
    if (is_extreme(node))
        return text_short("a %s", node->kind == FLOW_MAX ? "max" : "min");
    if (node->kind > FLOW_MEDIAN && node->kind <= FLOW_OTHER)
        return operation_text(origin, row);
    return origin_row_value_text(origin, row);
}

static ShortString product_text(const Origin *origin, OriginRow row)
{
    const OriginNode *node = origin_node(origin, row.node);
    const bool is_fused =
        !is_product(node) && replay_op(origin->replay, node->op)->flow->kind != FLOW_MATRIX;
    g_autoptr(GArray) factors = origin_rows_below(origin, row);
    return text_short("%sproduct of %s and %s%s", is_fused ? "fused " : "",
                      factor_text(origin, g_array_index(factors, OriginRow, 0)).text,
                      factor_text(origin, g_array_index(factors, OriginRow, 1)).text,
                      factors->len > 2 ? ", scaled" : "");
}

ShortString origin_row_text(const Origin *origin, OriginRow row)
{
    const OriginNode *node = origin_node(origin, row.node);
    const char *sign = row.is_added ? ", subtracted" : ", before it is negated";
    const bool multiplies = row.term >= 0 || (is_product(node) && !call_of(origin, node));
    return text_short("%s%s",
                      (multiplies ? product_text(origin, row) : operation_text(origin, row)).text,
                      row.negated ? sign : "");
}

SourceLocation origin_row_location(const Origin *origin, OriginRow row)
{
    const OriginNode *node = origin_node(origin, row.node);
    if (node->kind == ORIGIN_CONSTANT || node->kind == FLOW_ARGUMENT)
        return NO_LOCATION;
    return origin_location(origin, node);
}

ShortString origin_row_thread_text(const Origin *origin, OriginRow row)
{
    const OriginNode *node = origin_node(origin, row.node);
    if (!origin_row_location(origin, row).file)
        return (ShortString){0};
    const Replay *replay = origin->replay;
    const Thread thread = origin_thread(origin, node);
    const ReplayWave *wave = replay_wave(replay, thread.wave);
    ShortString text = flow_is_scalar(replay_op(replay, node->op)->flow)
                           ? text_short("wave %d", thread.wave - wave->first_wave)
                           : replay_thread_text(replay, thread);
    if (wave->block ==
        replay_wave(replay, origin_thread(origin, origin_node(origin, 0)).wave)->block)
        return text;
    return text_short("%s, %s", text.text, replay_block_text(replay, wave->block).text);
}

/* Extends the path through the earliest rows of this class. */
static void descend(const Origin *origin, GArray *path, int class)
{
    for (bool found = true; found;) {
        g_autoptr(GArray) rows =
            origin_rows_below(origin, g_array_index(path, OriginRow, path->len - 1));
        const OriginRow *best = NULL;
        for (guint i = 0; i < rows->len; i++) {
            const OriginRow *row = &g_array_index(rows, OriginRow, i);
            if (fpclassify(origin_row_value(origin, *row)) == class &&
                (!best || origin_node(origin, row->node)->op < origin_node(origin, best->node)->op))
                best = row;
        }
        found = best != NULL;
        g_array_append_vals(path, best, found);
    }
}

GArray *origin_rows_to_non_finite(const Origin *origin, guint *first_nan)
{
    GArray *path = g_array_new(FALSE, FALSE, sizeof(OriginRow));
    const double value = origin_node(origin, 0)->value;
    g_array_append_val(path, ORIGIN_ROOT);
    if (isnan(value))
        descend(origin, path, FP_NAN);
    *first_nan = path->len - 1;
    if (!isfinite(value))
        descend(origin, path, FP_INFINITE);
    if (!isnan(value))
        *first_nan = path->len - 1;
    return path;
}
