#include "run/watch/watched_run.h"

#include "base/paths.h"
#include "run/session.h"
#include "run/watch/probe_log.h"
#include "run/watch/probed_kernel.h"

#include <inttypes.h>
#include <string.h>

/* The probes' logs on the device: one for each thread of each watch. */
typedef struct {
    Address address;
    const int64_t *shape; /* of the largest block among the launches that have the watched one */
    int64_t threads;
    int64_t log_size;
    int64_t size;
} Logs;

bool watch_request_set_block(WatchRequest *request, const char *text, Error **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    gint64 block[3] = {0};
    bool valid = parts[0] && g_strv_length(parts) <= 3;
    for (int axis = 0; valid && parts[axis]; axis++)
        valid = g_ascii_string_to_signed(g_strstrip(parts[axis]), 10, 0, G_MAXUINT32, &block[axis],
                                         NULL);
    if (!valid) {
        error_set(error, NO_LOCATION, "'%s' is not a block", text);
        return error_advise(error, "write its index as X, X,Y or X,Y,Z, each from 0");
    }
    for (int axis = 0; axis < 3; axis++)
        request->block[axis] = block[axis];
    request->has_block = true;
    return true;
}

/* The emulator ends the message of a crash with its block. */
static bool find_crashed_block(const Error *crash, int64_t block[3])
{
    g_autoptr(GRegex) regex =
        g_regex_new(", in (?:thread .* of )?block \\(?(\\d+)(?:, (\\d+))?(?:, (\\d+))?\\)?$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (crash->kind != ERROR_FAULT || !g_regex_match(regex, crash->message, 0, &match))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        g_autofree char *index = g_match_info_fetch(match, axis + 1);
        block[axis] = index ? g_ascii_strtoll(index, NULL, 10) : 0;
    }
    return true;
}

bool watched_run_crashed_block(const Result *result, int64_t block[3])
{
    return result->device.emulated && result->reason && find_crashed_block(result->reason, block);
}

/* A file that the run read is meant by its path, or else by the end of its path. */
static bool find_file(const Result *result, SourceLocation *location, Error **error)
{
    g_autofree char *absolute = paths_absolute(location->file, NULL);
    g_autofree char *ending = g_strconcat("/", location->file, NULL);
    const char *found = NULL, *other = NULL;
    bool was_read = g_ptr_array_find_with_equal_func(result->files, absolute, g_str_equal, NULL);
    for (guint i = 0; !was_read && i < result->files->len; i++) {
        if (g_str_has_suffix(result->files->pdata[i], ending)) {
            other = found;
            found = result->files->pdata[i];
        }
    }
    location->file = g_intern_string(found ? found : absolute);
    if (other) {
        error_set(error, NO_LOCATION, "both %s and %s have that name", other, found);
        return error_advise(error, "give more of the file's path");
    }
    if (g_file_test(location->file, G_FILE_TEST_IS_REGULAR))
        return true;
    error_set(error, NO_LOCATION, "there is no such file");
    return error_advise(error, "name the kernel's source, or a header that it includes");
}

static bool plan_logs(const KernelSpec *kernel_spec, const WatchRequest *request, Logs *logs,
                      Error **error)
{
    const int64_t *block = request->block, *grid = (const int64_t[]){0, 0, 0};
    for (int i = 0; i < kernel_spec->step_count; i++) {
        const StepSpec *step = &kernel_spec->steps[i];
        if (step->kind != STEP_SPEC_LAUNCH)
            continue;
        grid = step->grid;
        int64_t threads = step->block[0] * step->block[1] * step->block[2];
        if (block[0] < grid[0] && block[1] < grid[1] && block[2] < grid[2] &&
            threads > logs->threads)
            *logs = (Logs){.shape = step->block, .threads = threads};
    }
    if (!logs->threads) {
        error_set(error, NO_LOCATION, "no launch has block (%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                  block[0], block[1], block[2]);
        return error_advise(error, "the grid is %" PRId64 " x %" PRId64 " x %" PRId64, grid[0],
                            grid[1], grid[2]);
    }
    logs->log_size = WATCH_MEMORY / logs->threads / 8 * 8;
    logs->size = request->count * logs->threads * logs->log_size;
    return true;
}

bool watch_request_check_block(const WatchRequest *request, const KernelSpec *kernel_spec,
                               Error **error)
{
    return plan_logs(kernel_spec, request, &(Logs){0}, error);
}

/* Each launch then starts with empty logs, and with the probes told where those are. */
static void add_setup(const ProbedKernel *kernel, const Logs *logs, const int64_t block[3])
{
    LaunchPlan *plan = kernel->harness->plan;
    Step clear = {.kind = STEP_FILL, .to = logs->address, .size = logs->size};
    g_array_append_val(plan->setup, clear);
    uint64_t arguments[] = {logs->address, block[0],      block[1],
                            block[2],      logs->threads, logs->log_size};
    for (guint i = 0; i < plan->programs->len; i++) {
        Step step = {.kind = STEP_SYMBOL,
                     .program = ((const Program *)plan->programs->pdata[i])->id,
                     .entry = probed_kernel_symbol(kernel, (int)i),
                     .size = sizeof arguments};
        if (step.entry < 0)
            continue;
        step.arguments = g_memdup2(arguments, sizeof arguments);
        g_array_append_val(plan->setup, step);
    }
}

static void list_tensors(const Harness *harness, GArray *tensors)
{
    for (guint i = 0; i < harness->device_tensors->len; i++) {
        const DeviceTensor *device_tensor = harness->device_tensors->pdata[i];
        WatchTensor tensor = {.name = g_intern_string(device_tensor->spec.name),
                              .format = device_tensor->spec.format,
                              .address = device_tensor_address(device_tensor),
                              .bytes = device_tensor->bytes,
                              .margin = device_tensor->guard};
        if (*tensor.name)
            g_array_append_val(tensors, tensor);
    }
}

static void read_logs(const Harness *harness, const Logs *logs, const ShmBuffer *buffer,
                      Recording *recording)
{
    const uint8_t *log = buffer->data;
    const int64_t *shape = logs->shape;
    for (guint i = 0; i < recording->watches->len; i++) {
        WatchValues *values = recording->watches->pdata[i];
        list_tensors(harness, values->tensors);
        for (int64_t thread = 0; thread < logs->threads; thread++, log += logs->log_size) {
            int64_t index[] = {thread % shape[0], thread / shape[0] % shape[1],
                               thread / shape[0] / shape[1]};
            if (!values->error)
                probe_log_read(values, log, logs->log_size, index);
        }
    }
}

static bool download_logs(const Harness *harness, const Logs *logs, Recording *recording,
                          Error **error)
{
    g_autoptr(ShmBuffer) buffer = shm_buffer_new_unset(logs->size, error);
    if (!buffer || !device_download(harness->device, logs->address, buffer,
                                    &(Range){.size = logs->size}, 1, error))
        return false;
    read_logs(harness, logs, buffer, recording);
    return true;
}

static int64_t count_mismatches(const Session *session, const Result *result)
{
    int64_t count = 0;
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        int spec = (int)(output->spec - result->problem->tensors);
        *expected_at(session->expected_outputs, spec) = output->expected;
        g_autoptr(Comparison) watched =
            session->launches[POISON_SECOND]
                ? session_compare_launches(session, spec)
                : session_compare(session, session->launches[POISON_FIRST], spec);
        count += watched->mismatches;
    }
    return count;
}

/* The result had a launch under each poison. The second is made here only to confirm a difference.
 */
static bool compare_outcomes(Session *session, const Result *result, Recording *recording,
                             Error **error)
{
    int64_t before = result_mismatches(result), misses = handle_misses();
    if (count_mismatches(session, result) == before || handle_misses() != misses)
        return true;
    session->launches[POISON_SECOND] = harness_launch(session->harness, POISON_SECOND, NULL, error);
    if (!session->launches[POISON_SECOND])
        return false;
    int64_t after = count_mismatches(session, result);
    recording->changed_verdict = !before != !after;
    if (after != before)
        recording->warning = g_strdup_printf(
            "Watching changed the %s: %s element%s wrong with the watches, and %s without. An "
            "expression may have a side effect, or the kernel may race or read a variable that it "
            "never set. Near the tolerance, other rounding is enough.",
            recording->changed_verdict ? "verdict" : "outputs", text_count(after).text,
            after == 1 ? " is" : "s are", text_count(before).text);
    return true;
}

static bool launch_until_crash(Harness *harness, const Logs *logs, Recording *recording,
                               Error **error)
{
    const LaunchPlan *plan = harness->plan;
    g_autoptr(ShmBuffer) buffer = shm_buffer_new(logs->size, error);
    if (!buffer || !harness_reset(harness, POISON_FIRST, error) ||
        !device_run(harness->device, launch_plan_steps(plan->setup), error))
        return false;
    g_autoptr(Error) crash = NULL;
    device_run_and_download(harness->device, launch_plan_steps(plan->steps), logs->address, buffer,
                            &crash);
    if (crash && !find_crashed_block(crash, (int64_t[3]){0}))
        return error_pass(error, &crash);
    recording->changed_verdict = !crash;
    recording->warning = g_strdup(
        crash
            ? "The kernel crashed, so the values end there, and some threads may not have started."
            : "Watching changed the verdict: the kernel crashes only without the watches.");
    read_logs(harness, logs, buffer, recording);
    return true;
}

static bool launch(const ProbedKernel *kernel, BufferCache *cache, const Result *result,
                   const Logs *logs, Recording *recording, Error **error)
{
    Harness *harness = kernel->harness;
    g_autoptr(GArray) inputs = input_data_generate(result->problem, cache, error);
    if (!inputs || !harness_load(harness, inputs, cache, error))
        return false;
    add_setup(kernel, logs, recording->block);
    if (!result->outputs->len)
        return launch_until_crash(harness, logs, recording, error);
    /* Its expected outputs are borrowed from the result, and its harness from the kernel. */
    g_auto(Session) session = {.problem = result->problem,
                               .harness = harness,
                               .expected_outputs = g_array_new(FALSE, TRUE, sizeof(Expected))};
    g_array_set_size(session.expected_outputs, result->problem->tensor_count);
    session.launches[POISON_FIRST] = harness_launch(harness, POISON_FIRST, NULL, error);
    bool done = session.launches[POISON_FIRST] && download_logs(harness, logs, recording, error) &&
                compare_outcomes(&session, result, recording, error);
    session.harness = NULL;
    if (!done && error_is_the_kernels(*error)) {
        recording->changed_verdict = true;
        error_prefix(error, "the kernel fails only when it is watched: ");
        error_advise(error, "an expression may read outside a tensor, or have a side effect");
    }
    return done;
}

static bool record(Device *device, BufferCache *cache, const Result *result,
                   const WatchRequest *request, Recording *recording, Error **error)
{
    if (!result->outputs->len && !watched_run_crashed_block(result, (int64_t[3]){0})) {
        error_set(error, NO_LOCATION, "the kernel did not run to its end");
        return result->verdict == VERDICT_FAULT && !result->traced &&
               error_advise(error, "a trace names the thread and the line of a bad access");
    }
    Logs logs = {0};
    if (!plan_logs(&result->problem->kernel, request, &logs, error))
        return false;
    g_autoptr(ProbedKernel) kernel = probed_kernel_compile(device, result, recording->watches);
    if (!kernel)
        return true;
    int64_t generation = device_generation(device);
    logs.address = device_allocate(device, logs.size, "the watches' memory",
                                   (Range){.size = logs.size}, error);
    bool done = logs.address && launch(kernel, cache, result, &logs, recording, error);
    if (device_generation(device) == generation)
        device_release(device, logs.address);
    g_free(device_take_log(device));
    return done;
}

Recording *watched_run(Device *device, BufferCache *cache, const Result *result,
                       const WatchRequest *request)
{
    Recording *recording = recording_new();
    memcpy(recording->block, request->block, sizeof recording->block);
    for (int i = 0; i < request->count; i++) {
        WatchValues *values = watch_values_new(&request->watches[i]);
        memcpy(values->block, request->block, sizeof values->block);
        values->arch = g_intern_string(result->device.arch);
        values->wave = result->device.wave;
        find_file(result, &values->location, &values->error);
        g_ptr_array_add(recording->watches, values);
    }
    g_autoptr(Error) error = NULL;
    record(device, cache, result, request, recording, &error);
    for (int i = 0; i < request->count; i++) {
        WatchValues *values = recording->watches->pdata[i];
        if (!values->error)
            values->error = error_copy(error);
        if (!values->error)
            continue;
        values->error->location = values->location;
        error_prefix(&values->error, "cannot watch '%s': ", values->expression);
    }
    return recording;
}
