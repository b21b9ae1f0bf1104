#include "run/trace/sanitize.h"

#include "run/trace/trace_findings.h"

enum {
    PAGE = 4096,
};

static int64_t reserve(int64_t *size, int64_t bytes)
{
    int64_t offset = *size;
    *size += (bytes / PAGE + 1) * PAGE;
    return offset;
}

static TraceTensor describe(const Harness *harness, int spec, int64_t *size)
{
    const DeviceTensor *device_tensor = harness->device_tensors->pdata[spec];
    int bits = device_tensor->spec.format->bits;
    TraceTensor tensor = {
        .address = device_tensor_address(device_tensor),
        .bytes = device_tensor->bytes,
        .bits = bits,
        .layout = device_tensor->spec.layout,
        .padded = !device_tensor_is_dense(device_tensor) && bits >= 8,
        .input = device_tensor->spec.role == ROLE_INPUT,
        .initialized = harness->starts[spec].values != NULL,
        .shift = bits >= 8 ? __builtin_ctz(bits / 8) : 0,
    };
    if (!tensor.input) {
        tensor.epochs = reserve(size, tensor.bytes * (int64_t)sizeof(Epoch));
        tensor.repeats = reserve(size, tensor.bytes * (int64_t)sizeof(uint32_t));
    }
    return tensor;
}

/* One trace of a kernel, in one order of its waves and blocks. */
typedef struct {
    Harness *harness;
    GArray *steps;
    const SanitizeOptions *options;
    int64_t blocks;
    int sites;
    bool reversed;
    bool without_waived; /* for races alone, among the lines where none is waived */
    GPtrArray *outputs;  /* of the first run: a host copy for each */
    bool crashed;
} Tracing;

static TraceVisits reserve_visits(const Tracing *tracing, int64_t *size)
{
    TraceVisits visits = {.sites = MAX(tracing->sites, 1), .threads = 1};
    for (guint i = 0; i < tracing->steps->len; i++) {
        const Step *step = &g_array_index(tracing->steps, Step, i);
        if (step->kind == STEP_LAUNCH)
            visits.threads =
                (int)MAX(visits.threads, step->block[0] * step->block[1] * step->block[2]);
    }
    int64_t each = (int64_t)visits.threads * visits.sites;
    visits.blocks = MIN(tracing->blocks, TRACE_MAX_COUNTS / each);
    visits.counts = reserve(size, visits.blocks * each * (int64_t)sizeof(uint32_t));
    visits.ran = reserve(size, visits.sites);
    visits.touches = reserve(size, TRACE_MAX_TOUCHES * sizeof(TraceTouch));
    return visits;
}

static ShmBuffer *new_buffer(const Tracing *tracing, Error **error)
{
    int count = (int)tracing->harness->device_tensors->len;
    size_t head = sizeof(TraceBuffer) + count * sizeof(TraceTensor);
    g_autofree TraceBuffer *trace_buffer = g_malloc0(head);
    int64_t size = 0;
    reserve(&size, (int64_t)head);
    trace_buffer->watched_block = -1;
    trace_buffer->reversed = tracing->reversed;
    trace_buffer->budget = tracing->options->budget;
    trace_buffer->slice_room = tracing->blocks + TRACE_SPARE_SLICES;
    trace_buffer->slices = reserve(&size, trace_buffer->slice_room * (int64_t)sizeof(TimeSlice));
    trace_buffer->reads = reserve(&size, TRACE_MAX_READS * sizeof(TraceRead));
    trace_buffer->events = reserve(&size, TRACE_MAX_EVENTS * sizeof(Event));
    trace_buffer->ignored = reserve(&size, sizeof(bool) << EPOCH_SITE_BITS);
    if (tracing->options->only_counts)
        trace_buffer->visits = reserve_visits(tracing, &size);
    trace_buffer->tensor_count = count;
    for (int i = 0; i < count; i++)
        trace_buffer->tensors[i] = describe(tracing->harness, i, &size);
    ShmBuffer *buffer = shm_buffer_new(size, error);
    if (buffer)
        memcpy(buffer->data, trace_buffer, head);
    return buffer;
}

static Event *event_at(const TraceBuffer *trace_buffer, int index)
{
    return (Event *)trace_buffer_at(trace_buffer, trace_buffer->events) + index;
}

/* Returns the number of blocks in all. */
static int64_t list_launches(const LaunchPlan *plan, GArray *launches)
{
    int64_t blocks = 0;
    for (guint i = 0; i < plan->steps->len; i++) {
        const Step *step = &g_array_index(plan->steps, Step, i);
        TracedLaunch launch = {.first_block = blocks};
        double count = (double)step->grid[0] * (double)step->grid[1] * (double)step->grid[2];
        if (step->kind != STEP_LAUNCH || count < 1 || count > 0x1p40)
            continue;
        memcpy(launch.grid, step->grid, sizeof launch.grid);
        memcpy(launch.block, step->block, sizeof launch.block);
        g_array_append_val(launches, launch);
        blocks += (int64_t)count;
    }
    return blocks;
}

static GPtrArray *run_once(const Tracing *tracing, const ShmBuffer *trace_buffer, Error **error)
{
    Harness *harness = tracing->harness;
    if (!harness_reset(harness, POISON_FIRST, error) ||
        !device_trace(harness->device, launch_plan_steps(tracing->steps), trace_buffer, error))
        return NULL;
    const TraceBuffer *filled = trace_buffer->data;
    bool saw_undefined = false;
    for (int i = 0; i < filled->event_count; i++) {
        harness->inputs_changed |= !event_is_undefined_value(event_at(filled, i)->kind);
        saw_undefined |= event_is_undefined_value(event_at(filled, i)->kind);
    }
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)shm_buffer_unref);
    for (guint i = 0; saw_undefined && i < harness->device_tensors->len; i++) {
        const DeviceTensor *device_tensor = harness->device_tensors->pdata[i];
        ShmBuffer *host_copy = NULL;
        if (device_tensor->spec.role == ROLE_OUTPUT &&
            !(host_copy = device_tensor_download(device_tensor, error)))
            return NULL;
        g_ptr_array_add(outputs, host_copy);
    }
    return g_steal_pointer(&outputs);
}

static bool same_outputs(const Tracing *tracing, const GPtrArray *outputs)
{
    for (guint i = 0; i < outputs->len; i++)
        if (outputs->pdata[i] && !device_tensor_same(tracing->harness->device_tensors->pdata[i],
                                                     outputs->pdata[i], tracing->outputs->pdata[i]))
            return false;
    return true;
}

/* Whether the outputs depend on these reads of undefined values. The reads are made to give
 * large, very negative, NaN and zero values in turn, so that one gets through a minimum, a
 * maximum or a product with zero. */
static bool affects_outputs(Tracing *tracing, void **undefined_reads, guint count)
{
    static const int fill_bytes[] = {0x77, 0xF7, 0xFF, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(fill_bytes) && !tracing->crashed; i++) {
        g_autoptr(ShmBuffer) buffer = new_buffer(tracing, NULL);
        if (!buffer)
            return true;
        TraceBuffer *trace_buffer = buffer->data;
        trace_buffer->junk = fill_bytes[i];
        trace_buffer->event_count = (int)count;
        for (guint n = 0; n < count; n++) {
            *event_at(trace_buffer, (int)n) = *(const Event *)undefined_reads[n];
            event_at(trace_buffer, (int)n)->spoiled = true;
        }
        g_autoptr(GPtrArray) outputs = run_once(tracing, buffer, NULL);
        tracing->crashed = !outputs;
        if (outputs && !trace_buffer->cut_short && !same_outputs(tracing, outputs))
            return true;
    }
    return tracing->crashed;
}

/* Bisects to find the undefined reads that affect the outputs, and adds them to `events`. If
 * neither half does alone, all are added. */
static void bisect_undefined_reads(Tracing *tracing, void **undefined_reads, guint count,
                                   GPtrArray *events)
{
    guint before = events->len;
    if (!count || !affects_outputs(tracing, undefined_reads, count))
        return;
    if (count > 1) {
        bisect_undefined_reads(tracing, undefined_reads, count / 2, events);
        bisect_undefined_reads(tracing, undefined_reads + count / 2, count - count / 2, events);
    }
    bool together = events->len == before;
    for (guint i = 0; together && i < count; i++)
        g_ptr_array_add(events, undefined_reads[i]);
}

/* Threads run one after another, so a read that races with a write may also look like a read of
 * unwritten memory. Only the race is reported. */
static bool follows_from_race(const GPtrArray *races, const Event *undefined_read)
{
    for (guint i = 0; undefined_read->kind == EVENT_UNWRITTEN && i < races->len; i++) {
        const Event *race = races->pdata[i];
        if (race->tensor == undefined_read->tensor &&
            g_str_equal(race->array, undefined_read->array))
            return true;
    }
    return false;
}

static void add_findings(Tracing *tracing, const Trace *trace, GPtrArray *findings)
{
    const TraceBuffer *trace_buffer = trace->buffer->data;
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_autoptr(GPtrArray) races = g_ptr_array_new();
    for (int i = 0; i < trace_buffer->event_count; i++) {
        Event *event = event_at(trace_buffer, i);
        if (!event_is_undefined_value(event->kind))
            g_ptr_array_add(events, event);
        if (event->kind == EVENT_RACE && !trace_findings_is_waived(trace, event))
            g_ptr_array_add(races, event);
    }
    /* Waived reads are tested separately, so that they cannot hide the others. */
    for (int waived = 0; waived < 2 && !trace_buffer->cut_short && !tracing->without_waived;
         waived++) {
        g_autoptr(GPtrArray) undefined_reads = g_ptr_array_new();
        for (int i = 0; i < trace_buffer->event_count; i++) {
            Event *event = event_at(trace_buffer, i);
            if (event_is_undefined_value(event->kind) && !follows_from_race(races, event) &&
                trace_findings_is_waived(trace, event) == waived)
                g_ptr_array_add(undefined_reads, event);
        }
        bisect_undefined_reads(tracing, undefined_reads->pdata, undefined_reads->len, events);
    }
    trace_findings_describe(trace, events, findings);
}

/* Atomics and spin loops are never ignored, since they make the happens-before order. */
static void ignore_waived(const Trace *trace)
{
    const TraceBuffer *trace_buffer = trace->buffer->data;
    bool *ignored = trace_buffer_at(trace_buffer, trace_buffer->ignored);
    for (guint i = 0; i < trace->sites->len; i++) {
        const Site *site = &g_array_index(trace->sites, Site, i);
        ignored[i] = !(site->flags & (SITE_ATOMIC | SITE_SPINS)) &&
                     trace_findings_is_race_waived_at(trace->problem, site->location);
    }
}

/* NULL if the kernel crashed; `findings` then has what came before. */
static Trace *trace_in_order(Tracing *tracing, GPtrArray *findings, Error **error)
{
    g_autoptr(Trace) trace =
        trace_new((Problem *)tracing->harness->problem, tracing->options->wave);
    tracing->blocks = list_launches(tracing->harness->plan, trace->launches);
    if (!device_instrument(tracing->harness->device, launch_plan_steps(tracing->steps),
                           trace->sites, error))
        return NULL;
    tracing->sites = (int)trace->sites->len;
    trace->buffer = new_buffer(tracing, error);
    if (!trace->buffer)
        return NULL;
    trace_watch(trace, &tracing->options->watch);
    if (tracing->without_waived)
        ignore_waived(trace);
    g_autoptr(GPtrArray) outputs = tracing->outputs = run_once(tracing, trace->buffer, error);
    tracing->crashed = !outputs;
    if (!tracing->options->only_counts)
        add_findings(tracing, trace, findings);
    return outputs || tracing->options->only_counts ? g_steal_pointer(&trace) : NULL;
}

static bool same_line(SourceLocation a, SourceLocation b)
{
    return a.file == b.file && a.line == b.line;
}

static bool has_same(const GPtrArray *findings, const Finding *b)
{
    for (guint i = 0; i < findings->len; i++) {
        const Finding *a = findings->pdata[i];
        if (a->kind == b->kind && g_strcmp0(a->tensor, b->tensor) == 0 &&
            ((same_line(a->location, b->location) &&
              same_line(a->other_location, b->other_location)) ||
             (same_line(a->location, b->other_location) &&
              same_line(a->other_location, b->location))))
            return true;
    }
    return false;
}

static bool all_waived(const GPtrArray *findings)
{
    for (guint i = 0; i < findings->len; i++)
        if (!((const Finding *)findings->pdata[i])->harmless)
            return false;
    return true;
}

/* Traces again, unless the case fails already, and adds what is new. False if the kernel crashed.
 */
static bool trace_again(Tracing *tracing, GPtrArray *findings, Error **error)
{
    if (tracing->crashed || !all_waived(findings))
        return true;
    g_autoptr(GPtrArray) more = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
    g_autoptr(Trace) trace = trace_in_order(tracing, more, error);
    for (guint i = 0; i < more->len; i++)
        if (!has_same(findings, more->pdata[i]))
            g_ptr_array_add(findings, finding_ref(more->pdata[i]));
    if (!trace && tracing->reversed)
        error_prefix(error, "with later waves and blocks running first: ");
    return trace;
}

/* Shadow memory keeps only the latest accesses to a cell, so one at a waived line can hide a
 * race with another line. This traces again, ignoring the waived lines. */
static bool trace_without_waived(Tracing *tracing, GPtrArray *findings, Error **error)
{
    bool raced = false;
    for (guint i = 0; i < findings->len; i++)
        raced |= ((const Finding *)findings->pdata[i])->kind == FINDING_RACE;
    tracing->without_waived = true;
    bool survived = !raced || trace_again(tracing, findings, error);
    tracing->without_waived = false;
    return survived;
}

Trace *sanitize_kernel(Harness *harness, const SanitizeOptions *options, GPtrArray *findings,
                       Error **error)
{
    const LaunchPlan *plan = harness->plan;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_append_vals(steps, plan->setup->data, plan->setup->len);
    g_array_append_vals(steps, plan->steps->data, plan->steps->len);
    Tracing tracing = {.harness = harness, .steps = steps, .options = options};
    g_autoptr(Trace) trace = trace_in_order(&tracing, findings, error);
    if (options->only_counts)
        return g_steal_pointer(&trace);
    if (!trace || !trace_without_waived(&tracing, findings, error))
        return NULL;
    /* Happens-before through a release and an acquire may hold only by the luck of the schedule.
     * Tracing with waves and blocks in the opposite order shows that. */
    tracing.reversed = ((const TraceBuffer *)trace->buffer->data)->handed_over;
    if (tracing.reversed && (!trace_again(&tracing, findings, error) ||
                             !trace_without_waived(&tracing, findings, error)))
        return NULL;
    return g_steal_pointer(&trace);
}
