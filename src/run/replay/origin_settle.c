#include "run/replay/origin_settle.h"

#include "run/replay/evaluation.h"
#include "run/replay/replay_text.h"

/* What an op read comes before what it wrote, and the parts of that before the whole. */
static int64_t time_of(const OriginNode *node)
{
    return 3 * (int64_t)node->op + (node->is_read ? node->edge_count > 0 : 2);
}

static int compare_times(const void *left, const void *right, void *origin)
{
    const int64_t a = time_of(origin_node(origin, *(const int *)left));
    const int64_t b = time_of(origin_node(origin, *(const int *)right));
    return (a > b) - (a < b);
}

static void drop_constants(Origin *origin, OriginNode *node)
{
    OriginEdge *edges = (OriginEdge *)origin_edges(origin, node);
    int kept = 0;
    for (int i = 0; i < node->edge_count; i++)
        if (origin_node(origin, edges[i].node)->kind != ORIGIN_CONSTANT)
            edges[kept++] = edges[i];
    node->edge_count = kept;
    if (!kept)
        node->kind = ORIGIN_CONSTANT;
}

/* A square root is corrected by adding 1 to its bits, or taking 1 from them. */
static void notice_rounding(Origin *origin, OriginNode *node)
{
    OriginEdge *edges = (OriginEdge *)origin_edges(origin, node);
    if (node->kind != FLOW_SUM || node->number != NUMBER_BITS || node->edge_count != 2 ||
        node->products)
        return;
    for (int i = 0; i < 2; i++) {
        const OriginNode *source = origin_node(origin, edges[i].node);
        if (origin_node(origin, edges[!i].node)->kind != ORIGIN_CONSTANT ||
            ABS(edges[!i].value) != 1 || source->kind != FLOW_ROOT)
            continue;
        edges[0] =
            (OriginEdge){.node = edges[i].node, .number = source->number, .value = source->value};
        node->kind = FLOW_CONVERT;
        node->number = source->number;
        node->edge_count = 1;
        return;
    }
}

static OriginNode *source_of(Origin *origin, const OriginNode *node, int edge)
{
    return &g_array_index(origin->nodes, OriginNode, origin_edges(origin, node)[edge].node);
}

static bool moves_half(const OriginNode *node)
{
    return origin_is_move(node) && node->bits == 32 && node->edge_count == 1;
}

/* A double is shuffled or selected a register at a time. Where its halves meet again, the steps of
 * the first are taken for the whole number's. */
static void join_halves(Origin *origin, OriginNode *node)
{
    const OriginNode *ends[2];
    for (int half = 0; half < 2; half++)
        for (ends[half] = source_of(origin, node, half); moves_half(ends[half]);)
            ends[half] = source_of(origin, ends[half], 0);
    if (ends[0] != ends[1] || ends[0]->bits != 64 || ends[0]->code != node->code)
        return;
    for (int half = 0; half < 2; half++) {
        for (OriginNode *step = source_of(origin, node, half); moves_half(step);
             step = source_of(origin, step, 0)) {
            step->bits = ends[0]->bits;
            step->number = ends[0]->number;
            step->code = ends[0]->code;
            step->value = ends[0]->value;
        }
    }
    node->edge_count = 1;
}

static void settle_node(Origin *origin, OriginNode *node)
{
    if (node->kind == FLOW_BITS)
        drop_constants(origin, node);
    if (node->is_read && node->bits == 64 && node->edge_count == 2)
        join_halves(origin, node);
    /* Bits that several ops wrote are placed where the last part was, and not at their reader. */
    if (node->is_read && node->edge_count) {
        const OriginNode *last = source_of(origin, node, node->edge_count - 1);
        node->op = last->op;
        node->lane = last->lane;
    }
    notice_rounding(origin, node);
    if (origin_is_move(node) && node->edge_count == 1 && node != origin_node(origin, 0)) {
        const OriginNode *source = origin_node(origin, origin_edges(origin, node)->node);
        if (source->bits == node->bits && source->number != NUMBER_BITS)
            node->number = source->number;
    }
    node->value = replay_decode(node->code, node->number, node->bits);
}

/* The function whose name starts at this place, interned; or NULL. */
static const char *called_at(GHashTable *files, SourceLocation location)
{
    char **lines = g_hash_table_lookup(files, location.file);
    if (!lines) {
        g_autofree char *text = NULL;
        const bool is_read = location.line && g_file_get_contents(location.file, &text, NULL, NULL);
        lines = g_strsplit(is_read ? text : "", "\n", -1);
        g_hash_table_insert(files, (char *)location.file, lines);
    }
    if (location.line < 1 || (guint)location.line > g_strv_length(lines) || location.column < 1 ||
        (size_t)location.column > strlen(lines[location.line - 1]))
        return NULL;
    const char *name = lines[location.line - 1] + location.column - 1;
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_:");
    if (!length || name[length] != '(')
        return NULL;
    return g_intern_string(text_short("%.*s", (int)length, name).text);
}

/* A library function's instructions all have the line and column of its call. */
static void find_calls(Origin *origin)
{
    const Replay *replay = origin->replay;
    const int count = (int)replay->sites->len;
    g_autofree uint32_t *kinds = g_new0(uint32_t, count);
    for (guint i = 0; i < origin->nodes->len; i++) {
        const OriginNode *node = origin_node(origin, (int)i);
        const bool combines = node->kind == FLOW_BITS && node->edge_count > 1 && !node->is_read;
        if (combines || node->kind == FLOW_SELECT ||
            (node->kind >= FLOW_SUM && node->kind <= FLOW_OTHER))
            kinds[replay_step_of(replay, node->op)->site] |= 1U << node->kind;
    }
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < count; i++) {
            const ReplaySite *site = replay_site(replay, i);
            void *key = GSIZE_TO_POINTER((size_t)site->line_number << 32 | site->location.column);
            const guint seen = GPOINTER_TO_UINT(g_hash_table_lookup(places, key)) | kinds[i];
            g_hash_table_insert(places, key, GUINT_TO_POINTER(seen));
            if (pass && seen & (seen - 1))
                origin->calls[i] = called_at(files, site->location);
        }
}

static int compare_uses(const void *left, const void *right)
{
    const OriginUse *a = left, *b = right;
    if (a->spec != b->spec)
        return a->spec < b->spec ? -1 : 1;
    if (a->flat != b->flat)
        return a->flat < b->flat ? -1 : 1;
    if (a->location.line != b->location.line)
        return a->location.line - b->location.line;
    return g_strcmp0(a->location.file, b->location.file);
}

static void find_uses(Origin *origin)
{
    g_autofree double *weights = evaluation_weights(origin, NULL);
    GArray *uses = origin->uses;
    for (guint i = 0; i < origin->nodes->len; i++) {
        const OriginNode *node = origin_node(origin, (int)i);
        OriginUse use = {.weight = weights[i], .location = origin_location(origin, node)};
        if (node->kind == FLOW_LOAD && !node->edge_count &&
            (use.spec = origin_element(origin, node, &use.flat)))
            g_array_append_val(uses, use);
        if (node->kind == ORIGIN_CUT && !origin->shortfall)
            origin->shortfall = g_strdup_printf("It was followed for only %s operations.",
                                                text_count(ORIGIN_NODE_LIMIT).text);
    }
    g_array_sort(uses, compare_uses);
    OriginUse *all = (OriginUse *)(void *)uses->data;
    guint kept = 0;
    for (guint i = 0; i < uses->len; i++)
        if (kept && compare_uses(&all[kept - 1], &all[i]) == 0)
            all[kept - 1].weight += all[i].weight;
        else
            all[kept++] = all[i];
    g_array_set_size(uses, kept);
}

void origin_settle(Origin *origin)
{
    for (int i = 0; i < (int)origin->nodes->len; i++)
        g_array_append_val(origin->order, i);
    g_array_sort_with_data(origin->order, compare_times, origin);
    for (guint i = 0; i < origin->order->len; i++)
        settle_node(origin, &g_array_index(origin->nodes, OriginNode,
                                           g_array_index(origin->order, int, i)));
    find_calls(origin);
    find_uses(origin);
}
