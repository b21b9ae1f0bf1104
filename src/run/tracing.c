#include "run/tracing.h"

#include "run/faults.h"

enum {
    PAGE = 4096,
    /* Doubts that are told apart by a run each. */
    MOST_DOUBTS = 8,
};

static int64_t reserve(int64_t *size, int64_t bytes)
{
    int64_t offset = *size;
    *size += (bytes / PAGE + 1) * PAGE;
    return offset;
}

static TraceTensor describe(const Trial *trial, int operand, int64_t *size)
{
    const Resident *resident = trial->residents->pdata[operand];
    int bits = resident->operand.format->bits;
    TraceTensor tensor = {
        .address = resident_address(resident),
        .bytes = resident->bytes,
        .bits = bits,
        .layout = resident->operand.layout,
        .padded = !resident_is_dense(resident) && bits >= 8,
        .input = resident->operand.role == ROLE_INPUT,
        .initialized = trial->images->pdata[operand] != NULL,
        .shift = bits >= 8 ? __builtin_ctz(bits / 8) : 0,
    };
    if (!tensor.input) {
        tensor.tags = reserve(size, tensor.bytes * (int64_t)sizeof(Tag));
        tensor.repeats = reserve(size, tensor.bytes * (int64_t)sizeof(uint32_t));
    }
    return tensor;
}

static Buffer *new_sheet(const Trial *trial, int64_t blocks, Error **error)
{
    int count = (int)trial->residents->len;
    size_t head = sizeof(TraceSheet) + count * sizeof(TraceTensor);
    g_autofree TraceSheet *sheet = g_malloc0(head);
    int64_t size = 0;
    reserve(&size, (int64_t)head);
    sheet->watched_block = sheet->junk = -1;
    sheet->starts = reserve(&size, blocks * (int64_t)sizeof(int64_t));
    sheet->reads = reserve(&size, TRACE_MOST_READS * sizeof(TraceRead));
    sheet->tensor_count = count;
    for (int i = 0; i < count; i++)
        sheet->tensors[i] = describe(trial, i, &size);
    Buffer *buffer = buffer_new(size, error);
    if (buffer)
        memcpy(buffer->data, sheet, head);
    return buffer;
}

/* Returns the number of blocks in all. */
static int64_t list_launches(const Plan *plan, GArray *launches)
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

typedef struct {
    Trial *trial;
    GArray *steps;
    int64_t blocks;
    GPtrArray *outputs; /* of the first run: an image for each */
    bool crashed;
} Tracing;

static GPtrArray *run_once(const Tracing *tracing, const Buffer *sheet, Error **error)
{
    Trial *trial = tracing->trial;
    if (!trial_reset(trial, POISON_FIRST, error) ||
        !device_trace(trial->device, plan_steps(tracing->steps), sheet, error))
        return NULL;
    const TraceSheet *filled = sheet->data;
    bool doubted = false;
    for (int i = 0; i < filled->event_count; i++) {
        trial->inputs_changed |= !event_is_doubt(filled->events[i].kind);
        doubted |= event_is_doubt(filled->events[i].kind);
    }
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)buffer_unref);
    for (guint i = 0; doubted && i < trial->residents->len; i++) {
        const Resident *resident = trial->residents->pdata[i];
        Buffer *image = NULL;
        if (resident->operand.role == ROLE_OUTPUT && !(image = resident_download(resident, error)))
            return NULL;
        g_ptr_array_add(outputs, image);
    }
    return g_steal_pointer(&outputs);
}

static bool same_outputs(const Tracing *tracing, const GPtrArray *outputs)
{
    for (guint i = 0; i < outputs->len; i++)
        if (outputs->pdata[i] && !resident_same(tracing->trial->residents->pdata[i],
                                                outputs->pdata[i], tracing->outputs->pdata[i]))
            return false;
    return true;
}

/* A meaningless value matters if the outputs change with it. It is made large, very negative, NaN
 * and zero in turn, to get through a minimum, a maximum or a product with zero. `doubt` may be
 * NULL, for all of them at once. */
static bool matters(Tracing *tracing, const Event *doubt)
{
    static const int junk[] = {0x77, 0xF7, 0xFF, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(junk) && !tracing->crashed; i++) {
        g_autoptr(Buffer) buffer = new_sheet(tracing->trial, tracing->blocks, NULL);
        if (!buffer)
            return true;
        TraceSheet *sheet = buffer->data;
        sheet->junk = junk[i];
        sheet->junk_event = doubt ? *doubt : (Event){0};
        g_autoptr(GPtrArray) outputs = run_once(tracing, buffer, NULL);
        tracing->crashed = !outputs;
        if (outputs && !same_outputs(tracing, outputs))
            return true;
    }
    return tracing->crashed;
}

/* Run one after another, a thread that races ahead of a write finds nothing written yet. */
static bool follows_from_race(const TraceSheet *sheet, const Event *doubt)
{
    for (const Event *race = sheet->events; race < sheet->events + sheet->event_count; race++)
        if (race->kind == EVENT_RACE && doubt->kind == EVENT_UNWRITTEN &&
            race->tensor == doubt->tensor && g_str_equal(race->array, doubt->array))
            return true;
    return false;
}

static void add_findings(Tracing *tracing, const Trace *trace, GPtrArray *findings)
{
    const TraceSheet *sheet = trace->sheet->data;
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_autoptr(GPtrArray) doubts = g_ptr_array_new();
    for (const Event *event = sheet->events; event < sheet->events + sheet->event_count; event++)
        if (!follows_from_race(sheet, event))
            g_ptr_array_add(event_is_doubt(event->kind) ? doubts : events, (void *)event);
    bool alone = doubts->len == 1 && (int)events->len + 1 == sheet->event_count;
    if (doubts->len && matters(tracing, NULL))
        for (guint i = 0; i < doubts->len; i++)
            if (alone || i >= MOST_DOUBTS || matters(tracing, doubts->pdata[i]))
                g_ptr_array_add(events, doubts->pdata[i]);
    faults_describe(trace, events, findings);
}

bool tracing_run(Session *session, Result *result, Error **error)
{
    const Plan *plan = session->trial->plan;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_append_vals(steps, plan->setup->data, plan->setup->len);
    g_array_append_vals(steps, plan->steps->data, plan->steps->len);
    g_autoptr(Trace) trace = trace_new(session->problem, result->device.wave);
    Tracing tracing = {session->trial, steps, list_launches(plan, trace->launches)};
    session_announce(session, "tracing");
    if (!device_instrument(session->device, plan_steps(steps), trace->sites, error) ||
        !(trace->sheet = new_sheet(session->trial, tracing.blocks, error)))
        return false;
    trace_watch(trace, &session->options->watch);

    g_autoptr(GPtrArray) outputs = tracing.outputs = run_once(&tracing, trace->sheet, error);
    tracing.crashed = !outputs;
    add_findings(&tracing, trace, result->findings);
    if (!outputs)
        return false;
    trace_gather_reads(trace);
    result->trace = g_steal_pointer(&trace);
    return true;
}
