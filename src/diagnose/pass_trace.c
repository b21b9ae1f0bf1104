#include "diagnose/pass_trace.h"

#include "diagnose/smaller_case.h"
#include "run/traced_run.h"

static bool has_fault(const GPtrArray *findings)
{
    return findings->len && !((const Finding *)findings->pdata[0])->waiver.file;
}

static ShortString describe(TraceExtent extent)
{
    if (!extent.blocks)
        return text_short("none");
    return extent.accesses
               ? text_short("the first %s accesses (%s of %s block%s)",
                            text_count(extent.accesses).text, text_count(extent.blocks).text,
                            text_count(extent.all_blocks).text, text_plural(extent.all_blocks))
               : text_short("all");
}

/* The first blocks show nothing of the last, of a later launch, or of two blocks far apart. Returns
 * the end of the sentence on what was traced. */
static char *trace_smaller(Session *session, const Result *result, GPtrArray *findings)
{
    DiagnosisContext diagnosis = context_begin(session, result);
    g_autoptr(SmallerCase) smaller = smaller_case_find(&diagnosis);
    if (!smaller)
        return NULL;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
    TraceExtent extent = traced_run_briefly(&smaller->rerun->session, found);
    for (guint i = 0; i < found->len; i++) {
        Finding *finding = found->pdata[i];
        if (finding->waiver.file)
            continue;
        smaller_case_carry_over(smaller, finding);
        g_ptr_array_insert(findings, (int)i, finding_ref(finding));
    }
    g_autofree char *sizes = g_strjoinv(" ", smaller->settings);
    return g_strdup_printf(", and %s of a smaller one, with %s", describe(extent).text, sizes);
}

void pass_trace_run(Session *session, Result *result)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    TraceExtent extent = traced_run_briefly(session, findings);
    if (extent.accesses || (!extent.blocks && !traced_run_is_small(session))) {
        g_autofree char *more =
            has_fault(findings) ? NULL : trace_smaller(session, result, findings);
        result->partial_trace = g_strdup_printf("The trace checked %s of this case%s.",
                                                describe(extent).text, more ? more : "");
    } else if (extent.failed) {
        result->partial_trace =
            g_strdup("The trace did not finish, so races were not checked; --trace says why.");
    }
    for (guint i = 0; i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        finding->next.trace = !finding->waiver.file && (i == 0 || finding->next.settings);
        finding->harmless = true;
        g_ptr_array_insert(result->findings, (int)i, finding);
    }
}
