/* A node's own error is what it gave, less the exact result of what it read. To blame a line, the
 * graph is evaluated in double with that line's own errors put back. Unlike a derivative, this
 * also holds where an error is not small. */
#include "run/replay/shadow.h"

#include "run/replay/evaluation.h"
#include "run/replay/replay_text.h"

#include <math.h>

enum {
    CANCELLATION = 32, /* a sum cancels if a term is this many times its size */
    ANY_LOSS = -1,
    NO_LINE = -1,
};

typedef struct {
    const Origin *origin;
    double *exact;   /* of each node, from what it read */
    uint8_t *losses; /* LossKind */
    double *values;  /* of the last evaluation */
} Shadowing;

static LossKind classify(const OriginNode *node, double exact)
{
    const Format *format = replay_float_format(node->number);
    if (!format || !isfinite(exact) || exact == node->value)
        return LOSS_NONE;
    if (fabs(exact) > format->max)
        return LOSS_OVERFLOW;
    return fabs(exact) < format->min_normal ? LOSS_UNDERFLOW : LOSS_ROUNDING;
}

/* The instructions with no line count as one more. */
static int line_of(const Origin *origin, int node)
{
    const ReplaySite *site = origin_site(origin, origin_node(origin, node));
    return site->is_guessed ? origin->replay->line_count : site->line_number;
}

static int in_order(const Origin *origin, guint position)
{
    return g_array_index(origin->order, int, position);
}

/* With the errors of one line, and of one kind or ANY_LOSS. */
static double evaluate(const Shadowing *shadowing, int line, int loss)
{
    const Origin *origin = shadowing->origin;
    for (guint i = 0; i < origin->order->len; i++) {
        const int index = in_order(origin, i), own = shadowing->losses[index];
        const OriginNode *node = origin_node(origin, index);
        double value = evaluation_result(origin, node, shadowing->values);
        if (own != LOSS_NONE && (loss == ANY_LOSS || own == loss) && line_of(origin, index) == line)
            value = own == LOSS_ROUNDING ? value + (node->value - shadowing->exact[index])
                                         : node->value;
        shadowing->values[index] = value;
    }
    return shadowing->values[0];
}

static double distance(double a, double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a - b) ? fabs(a - b) : INFINITY;
}

/* Rounding to a whole number hides a small error, unless it is enough to change the result. */
static bool hides_error(const Origin *origin, const OriginNode *node, const double *values)
{
    const bool is_followed = evaluation_follows(origin, node);
    for (int i = 0; i < node->edge_count; i++) {
        const OriginEdge *edge = &origin_edges(origin, node)[i];
        const double own = origin_node(origin, edge->node)->value, wanted = values[edge->node];
        if (distance(own, wanted) == 0)
            continue;
        if (is_followed ? !origin_is_move(node) && !evaluation_carries(origin, edge)
                        : node->kind != FLOW_WHOLE && node->kind != FLOW_CONVERT)
            return true;
        const bool is_exponent = node->kind == FLOW_WHOLE && !replay_float_format(node->number);
        if (!is_followed && !is_exponent && floor(2 * own) != floor(2 * wanted))
            return true;
    }
    return node->kind == ORIGIN_CUT;
}

/* Among equals, as when several lines overflow, the first to run. */
static int find_worst_line(const Shadowing *shadowing, Shadow *shadow)
{
    const Origin *origin = shadowing->origin;
    g_autofree bool *tried = g_new0(bool, origin->replay->line_count + 1);
    int worst = NO_LINE;
    shadow->alone = shadow->value;
    for (guint i = 0; i < origin->order->len; i++) {
        const int index = in_order(origin, i);
        if (shadowing->losses[index] == LOSS_NONE || tried[line_of(origin, index)])
            continue;
        const int line = line_of(origin, index);
        const double alone = evaluate(shadowing, line, ANY_LOSS);
        tried[line] = true;
        if (distance(alone, shadow->value) > distance(shadow->alone, shadow->value)) {
            shadow->alone = alone;
            worst = line;
        }
    }
    return worst;
}

static void blame_operation(const Shadowing *shadowing, int line, const double *weights,
                            Shadow *shadow)
{
    const Origin *origin = shadowing->origin;
    const double error = distance(shadow->alone, shadow->value);
    shadow->loss = LOSS_ROUNDING;
    for (LossKind loss = LOSS_UNDERFLOW; loss >= LOSS_OVERFLOW; loss--)
        if (distance(evaluate(shadowing, line, (int)loss), shadow->value) >= error / 2)
            shadow->loss = loss;
    double largest = -1;
    for (guint i = 0; i < origin->order->len; i++) {
        const int index = in_order(origin, i);
        if (shadowing->losses[index] == LOSS_NONE || line_of(origin, index) != line)
            continue;
        const double own = distance(origin_node(origin, index)->value, shadowing->exact[index]);
        const double effect = shadow->loss == LOSS_OVERFLOW ? 0 : own * fabs(weights[index]);
        if (largest < 0 || shadowing->losses[index] == shadow->loss) {
            if (largest >= 0 && effect <= largest &&
                shadowing->losses[shadow->node] == shadow->loss)
                continue;
            largest = effect;
            shadow->node = index;
        }
    }
    shadow->exact = shadowing->exact[shadow->node];
}

static double largest_term(const Origin *origin, const OriginNode *node, const double *values)
{
    double largest = 0;
    for (int term = 0; term < node->products; term++)
        largest = fmax(largest, fabs(evaluation_product(origin, node, term, values)));
    for (int i = node->products * node->factors; i < node->edge_count; i++)
        largest =
            fmax(largest, fabs(evaluation_input(origin, &origin_edges(origin, node)[i], values)));
    return largest;
}

/* The first sum, outside library functions, whose small result carries much of the element and
 * most of its error. A partial sum that is small by chance carries neither. */
static void find_cancellation(const Origin *origin, const double *values, const double *weights,
                              Shadow *shadow)
{
    const double error = distance(origin_node(origin, 0)->value, shadow->value);
    for (guint i = 0; i < origin->order->len && shadow->cancelling_node < 0; i++) {
        const int index = in_order(origin, i);
        const OriginNode *node = origin_node(origin, index);
        if (node->kind != FLOW_SUM || !evaluation_follows(origin, node) ||
            origin->calls[replay_step_of(origin->replay, node->op)->site])
            continue;
        const double size = fabs(values[index]), weight = fabs(weights[index]);
        const double own_error = distance(node->value, values[index]);
        shadow->largest_term = largest_term(origin, node, values);
        if (shadow->largest_term > CANCELLATION * size &&
            weight * size >= fabs(shadow->value) / 8 && own_error > 0 &&
            (weight * own_error >= error / 2 || own_error >= size / 2))
            shadow->cancelling_node = index;
    }
}

static bool is_wrong(const Origin *origin, double value)
{
    const Comparison *output = origin->output;
    return comparison_outcome(output, &output->expected, origin->flat, value) > JUDGED_EXCUSED;
}

static ShadowVerdict judge(const Origin *origin, const Shadow *shadow, const double *values)
{
    const double got = origin_node(origin, 0)->value;
    if (!origin->output || !is_wrong(origin, got))
        return SHADOW_UNDECIDED;
    if (!is_wrong(origin, format_nearest(origin->spec->format, shadow->value)))
        return shadow->loss == LOSS_NONE ? SHADOW_UNDECIDED : SHADOW_CURES;
    /* Even in double a kernel may overflow, which is still a matter of range. Masks give -inf. */
    bool overflows = !isfinite(shadow->value);
    for (guint i = 0; i < origin->nodes->len; i++)
        overflows |= values[i] == INFINITY;
    const double want = handle_at(origin->output->want, origin->flat);
    const bool is_as_far = distance(shadow->value, want) >= distance(got, want) / 2;
    return shadow->is_whole && is_as_far && !overflows ? SHADOW_AS_WRONG : SHADOW_UNDECIDED;
}

Shadow shadow_evaluate(const Origin *origin)
{
    const guint count = origin->nodes->len;
    g_autofree double *exact = g_new(double, count);
    g_autofree double *values = g_new0(double, count);
    g_autofree uint8_t *losses = g_new(uint8_t, count);
    for (guint i = 0; i < count; i++) {
        exact[i] = evaluation_result(origin, origin_node(origin, (int)i), NULL);
        losses[i] = classify(origin_node(origin, (int)i), exact[i]);
    }
    const Shadowing shadowing = {
        .origin = origin, .exact = exact, .losses = losses, .values = values};
    Shadow shadow = {.value = evaluate(&shadowing, NO_LINE, ANY_LOSS),
                     .is_whole = !origin->shortfall,
                     .cancelling_node = -1};
    for (guint i = 0; i < count; i++)
        shadow.is_whole &= !hides_error(origin, origin_node(origin, (int)i), values);
    g_autofree double *in_double = g_memdup2(values, count * sizeof *values);
    g_autofree double *weights = evaluation_weights(origin, in_double);
    const int line = find_worst_line(&shadowing, &shadow);
    if (line != NO_LINE)
        blame_operation(&shadowing, line, weights, &shadow);
    if (shadow.loss == LOSS_ROUNDING)
        find_cancellation(origin, in_double, weights, &shadow);
    shadow.verdict = judge(origin, &shadow, in_double);
    return shadow;
}

static char *describe_loss(const Origin *origin, const Shadow *shadow)
{
    g_assert(shadow->loss != LOSS_NONE);
    const OriginNode *node = origin_node(origin, shadow->node);
    const Format *format = format_at(node->number);
    const int own = replay_number_of(origin->spec->format);
    GString *text = g_string_new(replay_line_text(origin_location(origin, node)).text);
    if (shadow->loss == LOSS_ROUNDING)
        g_string_append_printf(text, " loses the most, by rounding to %s", format->name);
    else
        g_string_append_printf(text, " %s %s, where %.5g becomes %s",
                               shadow->loss == LOSS_OVERFLOW ? "overflows" : "underflows",
                               format->name, shadow->exact,
                               replay_number_text(node->value, node->number).text);
    g_string_append_printf(text, ": that line's errors alone give %s.",
                           replay_float_format(own) ? replay_number_text(shadow->alone, own).text
                                                    : text_short("%.7g", shadow->alone).text);
    if (shadow->cancelling_node >= 0) {
        const OriginNode *sum = origin_node(origin, shadow->cancelling_node);
        g_string_append_printf(
            text, " Cancellation at %s magnifies them: terms as large as %.5g leave %s.",
            replay_line_text(origin_location(origin, sum)).text, shadow->largest_term,
            replay_number_text(sum->value, sum->number).text);
    }
    return g_string_free(text, FALSE);
}

char *shadow_summary(const Origin *origin, const Shadow *shadow)
{
    static const char *const verdicts[] = {
        [SHADOW_UNDECIDED] = "",
        [SHADOW_CURES] = ", which is right",
        [SHADOW_AS_WRONG] = ", which is as wrong, so precision is not the cause",
    };
    const bool is_right = origin->output && !is_wrong(origin, origin_node(origin, 0)->value);
    const bool tells_loss =
        shadow->loss != LOSS_NONE && shadow->verdict != SHADOW_AS_WRONG && !is_right;
    g_autofree char *loss = tells_loss ? describe_loss(origin, shadow) : NULL;
    return g_strdup_printf(
        "In double%s, the same operations give %s%s.%s%s",
        shadow->is_whole ? "" : ", as far as they can be",
        replay_number_text(shadow->value, replay_number_of(format_find("f64"))).text,
        verdicts[shadow->verdict], loss ? " " : "", loss ? loss : "");
}
