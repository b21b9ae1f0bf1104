#include "run/replay/replay_run.h"

#include "run/exec/harness.h"
#include "run/replay/origin_build.h"
#include "run/replay/origin_settle.h"
#include "run/replay/replay_text.h"

#include <inttypes.h>

enum {
    LARGEST_MEMORY = 2048, /* MiB; an op's index has 26 bits */
    ROUND_LIMIT = 8,       /* of searches for the writers of what was read */
};

typedef struct {
    Device *device;
    BufferCache *cache;
    Problem *problem;
    Problem built; /* a view of it, with the next two in place of its sources */
    Source *sources;
    GPtrArray *flags;
    Harness *harness;
    int64_t generation;

    /* What is to be recorded. */
    int block_count;
    BlockNumber blocks[RECORDED_BLOCK_LIMIT];
    bool has_more_writers;
    BlockNumber last_searched;
} Recorder;

static void add_words(GStrvBuilder *builder, const char *words)
{
    g_auto(GStrv) all = g_strsplit(words, " ", -1);
    for (char **word = all; *word; word++)
        g_strv_builder_add(builder, *word);
}

static char **flags_for(const Source *source, ReplayCode code)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    /* These come first, so that the kernel's own choice holds. An operation that is speculated
     * above its branch loses its line. */
    if (code == REPLAY_BY_LINE)
        add_words(builder, "-ffp-contract=on -mllvm -enable-misched=0 -mllvm "
                           "-enable-post-misched=0 -mllvm -spec-exec-max-speculation-cost=0");
    for (const char *const *flag = source->flags; *flag; flag++)
        g_strv_builder_add(builder, *flag);
    if (code != REPLAY_SAME_CODE)
        add_words(builder, "-fno-slp-vectorize");
    /* Else an instruction with no line seems to have that of the one before. No code changes. */
    add_words(builder, "-mllvm -use-unknown-locations=Enable");
    return g_strv_builder_end(builder);
}

static Recorder recorder_new(const ReplaySubject *subject, bool is_for_origin)
{
    const KernelSpec *kernel = &subject->problem->kernel;
    Recorder recorder = {.device = subject->device,
                         .cache = subject->cache,
                         .problem = subject->problem,
                         .built = *subject->problem,
                         .sources =
                             g_memdup2(kernel->sources, kernel->source_count * sizeof(Source)),
                         .flags = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    recorder.built.kernel.sources = recorder.sources;
    for (int i = 0; i < kernel->source_count; i++) {
        Source *source = &recorder.sources[i];
        if (subject->code == REPLAY_SAME_CODE && (!is_for_origin || source->kind != SOURCE_KERNELS))
            continue;
        char **flags = flags_for(source, subject->code);
        g_ptr_array_add(recorder.flags, flags);
        source->flags = (const char *const *)flags;
    }
    return recorder;
}

static void recorder_clear(Recorder *recorder)
{
    g_clear_pointer(&recorder->harness, harness_free);
    g_free(recorder->sources);
    g_ptr_array_unref(recorder->flags);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

/* Loads the kernel and its inputs, and does so again if a fault has ended the worker. */
static bool prepare(Recorder *recorder, Error **error)
{
    if (!device_start(recorder->device, error))
        return false;
    if (recorder->harness && recorder->generation == device_generation(recorder->device))
        return true;
    g_clear_pointer(&recorder->harness, harness_free);
    recorder->generation = device_generation(recorder->device);
    recorder->harness = harness_compile(recorder->device, &recorder->built, NULL, error);
    g_autoptr(GArray) values =
        recorder->harness ? input_data_generate(recorder->problem, recorder->cache, error) : NULL;
    if (!values || !harness_load(recorder->harness, values, recorder->cache, error))
        return false;
    /* No launch here looks for writes to an input, so each starts from a fresh copy. */
    recorder->harness->inputs_changed = true;
    return true;
}

static ShmBuffer *new_log(const Recorder *recorder, int64_t size, Error **error)
{
    ShmBuffer *buffer = shm_buffer_new(size, error);
    if (!buffer)
        return NULL;
    RecordingLog *log = buffer->data;
    log->size = size;
    log->block_count = recorder->block_count;
    memcpy(log->blocks, recorder->blocks, sizeof log->blocks);
    return buffer;
}

static bool run(Recorder *recorder, const ShmBuffer *buffer, Error **error)
{
    const LaunchPlan *plan = recorder->harness->plan;
    return harness_reset(recorder->harness, POISON_FIRST, error) &&
           device_run(recorder->device, launch_plan_steps(plan->setup), error) &&
           device_record(recorder->device, launch_plan_steps(plan->steps), buffer, error);
}

/* Adds the blocks that write to any of these sorted ranges. */
static bool find_writers(Recorder *recorder, const Range *ranges, int64_t count, Error **error)
{
    const int64_t bytes = count * (int64_t)sizeof *ranges;
    g_autoptr(ShmBuffer) buffer = new_log(recorder, (int64_t)sizeof(RecordingLog) + bytes, error);
    if (!buffer)
        return false;
    RecordingLog *log = buffer->data;
    log->searches = true;
    log->range_count = count;
    if (count)
        memcpy(log->data, ranges, bytes);
    const bool ran = run(recorder, buffer, error);
    recorder->block_count = log->block_count;
    memcpy(recorder->blocks, log->blocks, sizeof log->blocks);
    recorder->has_more_writers = log->is_full;
    recorder->last_searched = log->running;
    return ran;
}

static bool read_limit(int64_t *bytes, Error **error)
{
    const char *text = g_getenv("HIPLENS_RECORD_MIB");
    gint64 limit = REPLAY_MEMORY;
    if (text && *text && !g_ascii_string_to_signed(text, 10, 1, LARGEST_MEMORY, &limit, NULL))
        return error_set(error, NO_LOCATION, "HIPLENS_RECORD_MIB must be from 1 to %d, not '%s'",
                         LARGEST_MEMORY, text);
    *bytes = limit << 20;
    return true;
}

static Replay *record(Recorder *recorder, Error **error)
{
    int64_t limit = 0;
    if (!read_limit(&limit, error) || !prepare(recorder, error))
        return NULL;
    g_autoptr(ShmBuffer) buffer = new_log(recorder, limit, error);
    if (!buffer)
        return NULL;
    const Problem *problem = recorder->problem;
    g_autofree Address *addresses = g_new(Address, problem->tensor_count);
    for (int i = 0; i < problem->tensor_count; i++)
        addresses[i] = device_tensor_address(recorder->harness->device_tensors->pdata[i]);
    const DeviceInfo info = *device_start(recorder->device, NULL);
    Error *fault = NULL;
    if (!run(recorder, buffer, &fault) &&
        (fault->kind == ERROR_CANCELLED || !((const RecordingLog *)buffer->data)->used)) {
        error_pass(error, &fault);
        return NULL;
    }
    return replay_new(recorder->problem, info.name, addresses, buffer, fault);
}

static const TensorSpec *find_element(const Problem *problem, const char *tensor, int64_t flat,
                                      Error **error)
{
    const TensorSpec *spec = problem_tensor(problem, tensor);
    if (spec && flat < layout_elements(&spec->layout))
        return spec;
    error_set(error, NO_LOCATION, "%s has another shape on the emulator", tensor);
    error_advise(error, "run the case there, with --device emu");
    return NULL;
}

static bool find_element_writers(Recorder *recorder, const TensorSpec *spec, int64_t flat,
                                 Error **error)
{
    const DeviceTensor *tensor =
        recorder->harness->device_tensors->pdata[spec - recorder->problem->tensors];
    const int64_t first = layout_offset(&spec->layout, flat) * spec->format->bits;
    const Range range = {.offset = (int64_t)device_tensor_address(tensor) + first / 8,
                         .size = (first % 8 + spec->format->bits + 7) / 8};
    return find_writers(recorder, &range, 1, error);
}

static bool number_block(const Problem *problem, const ReplayRequest *request, BlockNumber *number,
                         Error **error)
{
    int launches = 0;
    for (const StepSpec *step = problem->kernel.steps;
         step < problem->kernel.steps + problem->kernel.step_count; step++) {
        if (step->kind != STEP_SPEC_LAUNCH || launches++ != request->launch)
            continue;
        const int64_t *grid = step->grid, *block = request->block;
        if (block[0] >= grid[0] || block[1] >= grid[1] || block[2] >= grid[2])
            return error_set(error, NO_LOCATION,
                             "the grid is %" PRId64 " x %" PRId64 " x %" PRId64
                             ", so it has no block (%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                             grid[0], grid[1], grid[2], block[0], block[1], block[2]);
        *number = (BlockNumber){.launch = request->launch,
                                .index = (block[2] * grid[1] + block[1]) * grid[0] + block[0]};
        return true;
    }
    return error_set(error, NO_LOCATION, "the kernel has %d launch%s, so it has no launch %d",
                     launches, launches == 1 ? "" : "es", request->launch + 1);
}

static bool choose_block(Recorder *recorder, const ReplayRequest *request, BlockNumber *chosen,
                         Error **error)
{
    if (request->choice == REPLAY_INDEX)
        return number_block(recorder->problem, request, chosen, error);
    if (!prepare(recorder, error))
        return false;
    if (request->choice == REPLAY_WRITER) {
        const TensorSpec *spec =
            find_element(recorder->problem, request->tensor, request->flat, error);
        if (!spec || !find_element_writers(recorder, spec, request->flat, error))
            return false;
        *chosen = recorder->blocks[MAX(recorder->block_count - 1, 0)];
        return true;
    }
    Error *fault = NULL;
    if (find_writers(recorder, NULL, 0, &fault))
        return true;
    if (!error_is_the_kernels(fault))
        return error_pass(error, &fault);
    error_free(fault);
    *chosen = recorder->last_searched;
    return true;
}

Replay *replay_run_block(const ReplaySubject *subject, const ReplayRequest *request, Error **error)
{
    g_auto(Recorder) recorder = recorder_new(subject, false);
    BlockNumber chosen = {0};
    if (!choose_block(&recorder, request, &chosen, error))
        return NULL;
    recorder.blocks[0] = chosen;
    recorder.block_count = 1;
    g_autoptr(Replay) replay = record(&recorder, error);
    if (replay && !replay->steps->len) {
        error_set(error, NO_LOCATION, "the kernel launches no block");
        return NULL;
    }
    return g_steal_pointer(&replay);
}

static int compare_ranges(const void *left, const void *right)
{
    const Range *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The parts of outputs and workspaces that were read with no recorded writer; sorted, and apart. */
static GArray *find_open_reads(const Origin *origin)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    for (guint i = 0; i < origin->nodes->len; i++) {
        const OriginNode *node = origin_node(origin, (int)i);
        if (node->kind != FLOW_LOAD || node->edge_count ||
            replay_op(origin->replay, node->op)->flow->memory != MEMORY_GLOBAL)
            continue;
        int64_t flat = 0;
        const TensorSpec *spec = origin_element(origin, node, &flat);
        const Range range = {.offset = (int64_t)(origin_address(origin, node) / 8),
                             .size = (node->bits + 7) / 8};
        if (!spec || spec->role != ROLE_INPUT)
            g_array_append_val(ranges, range);
    }
    g_array_sort(ranges, compare_ranges);
    Range *all = (Range *)(void *)ranges->data;
    guint kept = 0;
    for (guint i = 0; i < ranges->len; i++) {
        Range *last = &all[kept - (kept > 0)];
        if (kept && all[i].offset <= last->offset + last->size)
            last->size = MAX(last->size, all[i].offset + all[i].size - last->offset);
        else
            all[kept++] = all[i];
    }
    return g_array_set_size(ranges, kept);
}

static bool reject_replay(const Replay *replay, Error **error)
{
    if (replay->fault) {
        Error *fault = error_copy(replay->fault);
        return error_pass(error, &fault);
    }
    error_set(error, NO_LOCATION, "%s", replay_limit_text(replay).text);
    return error_advise(error, "shrink the case, or raise HIPLENS_RECORD_MIB");
}

/* Records more blocks for as long as the origin reads what others wrote, and they fit. */
static bool follow_writers(Recorder *recorder, Origin **origin, Error **error)
{
    bool is_open = false;
    for (int round = 0; !recorder->has_more_writers; round++) {
        g_autoptr(GArray) open = find_open_reads(*origin);
        const int known = recorder->block_count;
        if (open->len &&
            !find_writers(recorder, (const Range *)(void *)open->data, open->len, error))
            return false;
        is_open = recorder->block_count > known;
        if (!is_open || round == ROUND_LIMIT)
            break;
        g_autoptr(Replay) replay = record(recorder, error);
        if (!replay)
            return false;
        if (replay->is_full || replay->fault)
            break;
        Origin *longer = origin_build(replay, (*origin)->spec, (*origin)->flat);
        origin_unref(*origin);
        *origin = longer;
    }
    if (is_open || recorder->has_more_writers)
        (*origin)->shortfall =
            g_strdup("Some of its values come from more blocks than one recording holds, and were "
                     "not followed into them.");
    return true;
}

Origin *replay_run_origin(const ReplaySubject *subject, const char *tensor, int64_t flat,
                          Error **error)
{
    g_auto(Recorder) recorder = recorder_new(subject, true);
    const TensorSpec *spec = find_element(subject->problem, tensor, flat, error);
    if (!spec || !prepare(&recorder, error) || !find_element_writers(&recorder, spec, flat, error))
        return NULL;
    if (recorder.has_more_writers) {
        error_set(error, NO_LOCATION, "more than %d blocks write this element",
                  RECORDED_BLOCK_LIMIT);
        error_advise(error, "shrink the case");
        return NULL;
    }
    g_autoptr(Replay) replay = record(&recorder, error);
    if (!replay || ((replay->is_full || replay->fault) && !reject_replay(replay, error)))
        return NULL;
    g_autoptr(Origin) origin = origin_build(replay, spec, flat);
    if (!follow_writers(&recorder, &origin, error))
        return NULL;
    origin_settle(origin);
    origin->reported = origin_node(origin, 0)->value;
    return g_steal_pointer(&origin);
}
