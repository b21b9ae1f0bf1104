/* Does the worst element's arithmetic again in double. If that cures it, the line that loses the
 * difference is a suspect. Shrinking may change what is lost, so it takes the original if it can.
 */
#include "run/replay/origin_summary.h"
#include "run/replay/shadow.h"
#include "run/traced_run.h"
#include "why/mechanisms.h"

#include <math.h>

static const Comparison *first_wrong_output(const Result *result)
{
    for (guint i = 0; i < result->outputs->len; i++)
        if (((const Comparison *)result->outputs->pdata[i])->mismatches)
            return result->outputs->pdata[i];
    return NULL;
}

static void blame(Inquiry *inquiry, const Origin *origin, int node, double weight,
                  const char *summary)
{
    const Evidence evidence = {.location = origin_location(origin, origin_node(origin, node)),
                               .basis = BASIS_EXPERIMENT,
                               .weight = weight};
    inquiry_add_evidence(inquiry, evidence, "%s is %s", origin_summary_element(origin).text,
                         summary);
}

/* The first operand of the node for which `is_bad` holds, and so on back while there is one. */
static int trace_back(const Origin *origin, int node, bool (*is_bad)(double))
{
    for (int i = 0; i < origin_node(origin, node)->edge_count;) {
        const OriginEdge *edge = origin_edges(origin, origin_node(origin, node)) + i++;
        if (is_bad(edge->value)) {
            node = edge->node;
            i = 0;
        }
    }
    return node;
}

static bool is_nan(double value)
{
    return isnan(value);
}

static bool is_not_finite(double value)
{
    return !isfinite(value);
}

static bool is_computed(const OriginNode *node)
{
    return node->edge_count && !origin_is_move(node);
}

/* An infinity that is loaded, or written in the code, is meant to be there. */
static void blame_non_finite(Inquiry *inquiry, const Origin *origin)
{
    int nan = trace_back(origin, 0, is_nan), infinity = trace_back(origin, nan, is_not_finite);
    bool overflows =
        isinf(origin_node(origin, infinity)->value) && is_computed(origin_node(origin, infinity));
    if (overflows)
        blame(inquiry, origin, infinity, 0.6,
              "not finite, and the first infinity on its way is made here from finite numbers.");
    if (isnan(origin_node(origin, nan)->value) && is_computed(origin_node(origin, nan)))
        blame(inquiry, origin, nan, overflows ? 0.4 : 0.6,
              "NaN, and the first NaN on its way is made here.");
}

static bool blames_precision(const Result *result)
{
    for (guint i = 0; i < result->findings->len; i++)
        if (((const Finding *)result->findings->pdata[i])->kind == FINDING_PRECISION)
            return true;
    return false;
}

void shadow_lines_add(Inquiry *inquiry)
{
    const bool is_small = traced_run_is_small(&(Session){.problem = inquiry->original->problem});
    const Result *result = is_small ? inquiry->original : inquiry->small;
    const Comparison *output = first_wrong_output(result);
    if (!output || output->worst.grade == GRADE_UNWRITTEN)
        return;
    inquiry->explanation->experiments++;
    g_autoptr(Origin) origin =
        runner_origin(inquiry->original_runner, result, output->spec->name, output->worst.flat,
                      &(RunOptions){.timeout = inquiry->options->run.timeout}, NULL);
    if (!origin || !origin_is_written(origin))
        return;
    const Shadow shadow = shadow_evaluate(origin);
    g_autofree char *summary = shadow_summary(origin, &shadow);
    if (shadow.verdict == SHADOW_AS_WRONG && blames_precision(inquiry->original))
        inquiry_add_note(inquiry, "The precision finding is refuted for %s. %s",
                         origin_summary_element(origin).text, summary);
    if (shadow.verdict != SHADOW_CURES && isfinite(output->worst.want) &&
        !isfinite(output->worst.got))
        blame_non_finite(inquiry, origin);
    if (shadow.verdict != SHADOW_CURES)
        return;
    g_autofree char *sentence = g_strdup_printf("%.7g. %s", origin_node(origin, 0)->value, summary);
    if (shadow.cancelling_node >= 0)
        blame(inquiry, origin, shadow.cancelling_node, 0.65, sentence);
    blame(inquiry, origin, shadow.node, 0.6, sentence);
}
