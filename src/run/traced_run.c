#include "run/traced_run.h"

#include "base/paths.h"
#include "run/trace/sanitize.h"
#include "run/trace/trace_findings.h"

enum {
    /* The most that are shown, of those that fail the case and again of those that are waived. */
    MAX_FINDINGS = 64,

    /* The limits of a trace that was not asked for. */
    SMALL_THREADS = 1 << 20,
    SMALL_ELEMENTS = 1 << 21,
    SMALL_ACCESSES = 1 << 21,
    SMALL_TIMEOUT = 10, /* seconds, for a kernel that an undefined value sends into a loop */
};

static Trace *trace_kernel(Session *session, int wave, int64_t budget, GPtrArray *findings,
                           Error **error)
{
    session_announce(session, "tracing");
    SanitizeOptions options = {.wave = wave, .budget = budget, .watch = session->options->watch};
    return sanitize_kernel(session->harness, &options, findings, error);
}

/* Adds the first of the findings that are waived, or of those that are not. */
static void show_findings(const GPtrArray *found, bool waived, GPtrArray *shown)
{
    int count = 0;
    for (guint i = 0; i < found->len; i++) {
        Finding *finding = found->pdata[i];
        if ((finding->waiver.file != NULL) == waived && count++ < MAX_FINDINGS)
            g_ptr_array_add(shown, finding_ref(finding));
    }
    if (count > MAX_FINDINGS)
        finding_append(shown->pdata[shown->len - 1], "%s more %sfindings are not shown.",
                       text_count(count - MAX_FINDINGS).text, waived ? "waived " : "");
}

bool traced_run_start(Session *session, Result *result, Error **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
    Trace *trace = trace_kernel(session, result->problem->wave, INT64_MAX, found, error);
    show_findings(found, false, result->findings);
    if (!trace)
        return false;
    for (guint i = 0; i < found->len; i++)
        if (((const Finding *)found->pdata[i])->harmless)
            g_ptr_array_add(trace->waived, finding_ref(found->pdata[i]));
    trace_gather_reads(trace);
    result->trace = trace;
    return true;
}

static void log_unused(const Waiver *waiver, Result *result)
{
    g_autofree char *config = paths_display(waiver->location.file);
    g_autofree char *before = result->log;
    result->log = g_strdup_printf(
        "%s%s: warning: this trace found no %s at %s to waive\n%s", config,
        waiver->location.line ? text_short(":%d", waiver->location.line).text : "", waiver->kind,
        trace_line_text((SourceLocation){.file = waiver->file, .line = waiver->line}).text,
        before ? before : "");
}

void traced_run_add_waived(Result *result)
{
    if (!result->trace)
        return;
    const GPtrArray *waived = result->trace->waived;
    show_findings(waived, true, result->findings);
    for (int i = result->problem->waiver_count; i-- > 0;) {
        bool used = false;
        for (guint n = 0; n < waived->len; n++)
            used |= trace_findings_waiver_fits(&result->problem->waivers[i], waived->pdata[n]);
        if (!used)
            log_unused(&result->problem->waivers[i], result);
    }
}

bool traced_run_is_small(const Session *session)
{
    const Problem *problem = session->problem;
    double threads = 0, elements = 0;
    for (int i = 0; i < problem->tensor_count; i++)
        if (!problem->tensors[i].of_reference)
            elements += (double)layout_span(&problem->tensors[i].layout);
    for (int i = 0; i < problem->kernel.step_count; i++) {
        const StepSpec *step_spec = &problem->kernel.steps[i];
        double count = step_spec->kind == STEP_SPEC_LAUNCH;
        for (int axis = 0; axis < 3; axis++)
            count *= (double)step_spec->grid[axis] * (double)step_spec->block[axis];
        threads += count;
    }
    return threads <= SMALL_THREADS && elements <= SMALL_ELEMENTS;
}

static TraceExtent extent_of(const Trace *trace)
{
    const TraceBuffer *buffer = trace->buffer->data;
    TraceExtent extent = {.accesses = buffer->cut_short ? SMALL_ACCESSES : 0};
    const TimeSlice *slices = trace_buffer_at(buffer, buffer->slices);
    for (int64_t i = 0; i < buffer->slice_count; i++)
        extent.blocks = MAX(extent.blocks, slices[i].block + 1);
    for (guint i = 0; i < trace->launches->len; i++) {
        const int64_t *grid = g_array_index(trace->launches, TracedLaunch, i).grid;
        extent.all_blocks += grid[0] * grid[1] * grid[2];
    }
    return extent;
}

TraceExtent traced_run_briefly(Session *session, GPtrArray *findings)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
    /* An experiment may have left other inputs on the device. */
    if (!harness_load(session->harness, session->values, session->cache, NULL))
        return (TraceExtent){.failed = true};
    device_set_timeout(session->device, MIN(session->options->timeout, SMALL_TIMEOUT));
    g_autoptr(Trace) trace =
        trace_kernel(session, session->problem->wave, SMALL_ACCESSES, found, NULL);
    show_findings(found, false, findings);
    show_findings(found, true, findings);
    return trace ? extent_of(trace) : (TraceExtent){.failed = true};
}
