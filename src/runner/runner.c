#include "runner/runner.h"

#include "config/resolve/fingerprint.h"
#include "device/remote_store.h"
#include "diagnose/diagnosis.h"
#include "diagnose/pass_trace.h"
#include "diagnose/stored_diagnosis.h"
#include "run/exec/edited_sources.h"
#include "run/exec/memory_check.h"
#include "run/passed_versions.h"
#include "run/repeat.h"
#include "run/stored_run.h"
#include "run/traced_run.h"
#include "run/verification.h"

#include <string.h>

enum {
    /* The automatic trace needs a second build. A sweep gets FREE_TRACED_BUILDS of those for
     * each kernel, and then one for every BUILDS_PER_TRACED. */
    FREE_TRACED_BUILDS = 2,
    BUILDS_PER_TRACED = 8,

    WRITER_TIMEOUT = 10, /* seconds for the trace that chooses the block to watch */
};

struct Runner {
    const char *asked; /* interned: what runner_new was given */
    Device *device;
    BufferCache *cache;
    DeviceInfo info;         /* once it has started */
    GMutex lock;             /* over `secondaries` */
    GHashTable *secondaries; /* by device name */
    GHashTable *builds;      /* that passes have used: whether each is traced automatically */
    GHashTable *kernels;     /* how many of those each has */
};

Runner *runner_new(const char *device)
{
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){.asked = g_intern_string(device),
                       .device = device_new(device),
                       .cache = buffer_cache_new(),
                       .secondaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                            (GDestroyNotify)runner_free),
                       .builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_mutex_init(&runner->lock);
    return runner;
}

void runner_wrap(Runner *runner, const char *const *command)
{
    device_wrap(runner->device, command);
}

void runner_free(Runner *runner)
{
    if (!runner)
        return;
    device_free(runner->device);
    buffer_cache_free(runner->cache);
    g_hash_table_unref(runner->secondaries);
    g_hash_table_unref(runner->builds);
    g_hash_table_unref(runner->kernels);
    g_mutex_clear(&runner->lock);
    g_free(runner);
}

const DeviceInfo *runner_start(Runner *runner, Error **error)
{
    const DeviceInfo *info = device_start(runner->device, error);
    if (info)
        runner->info = *info;
    return info;
}

Device *runner_device(Runner *runner)
{
    return runner->device;
}

Runner *runner_on(Runner *runner, const char *device)
{
    if (g_strcmp0(device, runner->asked) == 0 || g_strcmp0(device, runner->info.name) == 0)
        return runner;
    const char *key = device ? device : "";
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->lock);
    Runner *secondary = g_hash_table_lookup(runner->secondaries, key);
    if (!secondary) {
        secondary = runner_new(device);
        g_hash_table_insert(runner->secondaries, g_strdup(key), secondary);
    }
    if (device_is_cancelled(runner->device))
        device_cancel(secondary->device);
    return secondary;
}

Runner *runner_secondary(Runner *runner, const char *device)
{
    return *device ? runner_on(runner, device) : runner;
}

static void for_each_runner(Runner *runner, void (*act)(Runner *runner))
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->lock);
    act(runner);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, runner->secondaries);
    for (void *secondary; g_hash_table_iter_next(&iterator, NULL, &secondary);)
        for_each_runner(secondary, act);
}

static void forget(Runner *runner)
{
    buffer_cache_free(runner->cache);
    runner->cache = buffer_cache_new();
}

void runner_forget(Runner *runner)
{
    for_each_runner(runner, forget);
}

static void cancel(Runner *runner)
{
    device_cancel(runner->device);
}

void runner_cancel(Runner *runner)
{
    for_each_runner(runner, cancel);
}

static void resume(Runner *runner)
{
    device_resume(runner->device);
}

void runner_resume(Runner *runner)
{
    for_each_runner(runner, resume);
}

static bool reject_profile(const DeviceInfo *device, Error **error)
{
    if (arch_is_nvidia(device->arch)) {
        error_set(error, NO_LOCATION, "a profile models AMD GPUs, and %s is NVIDIA's",
                  device->name);
        return error_advise(error, "use --device emu:gfx942 for an MI300, or profile on this GPU "
                                   "with Nsight Compute: hiplens run --wrap ncu");
    }
    error_set(error, NO_LOCATION, "a profile runs on the emulator, which has no %s", device->arch);
    return error_advise(error, "use --device %s, which is the most like it",
                        device_target_nearest(device));
}

static void note_config_files(Result *result)
{
    for (const char *const *file = config_files(case_config(result->origin)); *file; file++)
        launch_plan_note_file(result->files, *file);
}

static bool explain_missing_device(const Runner *runner, const Result *result, Error **error)
{
    SourceLocation location = NO_LOCATION;
    const char *named = config_device(case_config(result->origin), &location);
    if (named && g_strcmp0(named, runner->asked) == 0) {
        error_locate(error, location);
        error_advise(error, "choose another with --device; 'hiplens devices' lists them");
    }
    return result->traced && error_prefix(error, "a trace runs on the emulator: ");
}

static bool resolve(Runner *runner, Result *result, Error **error)
{
    note_config_files(result);
    if (problem_is_stored(result->origin))
        return error_set_kind(error, ERROR_UNSUPPORTED, NO_LOCATION,
                              "this case compares files, and has no kernel to run");
    const DeviceInfo *device = runner_start(runner, error);
    if (!device)
        return explain_missing_device(runner, result, error);
    result->device = *device;
    if (result->profiled && !device->emulated)
        return reject_profile(device, error);
    Target target = device_target(device);
    target.engine = result->engine_choice;
    result->problem = problem_resolve(result->origin, &target, error);
    if (!result->problem)
        return false;
    *error = error_copy(result->problem->choices[result->problem->chosen].unsupported);
    if (*error)
        (*error)->kind = ERROR_UNSUPPORTED;
    return !*error;
}

static void show_progress(const Result *result, const RunOptions *options)
{
    if (!options->on_result)
        return;
    g_autoptr(Result) copy = result_copy(result);
    options->on_result(copy, options->context);
}

static bool measure(Session *session, Result *result, Error **error)
{
    bool passed = result->verdict == VERDICT_PASS;
    session_announce(session, "timing");
    if (!timing_sample(session->harness, passed, &result->timing, error))
        return error_prefix(error, "while timing: ");
    show_progress(result, session->options);
    if (result->device.emulated || session->options->verdict_only)
        return true;
    timing_add_limits(session->harness, &result->device, passed, &result->timing);
    /* The compiler's notes on hiplens's own kernels are not the user's concern. */
    g_free(device_take_log(session->device));
    show_progress(result, session->options);
    return true;
}

static bool profile(Session *session, Result *result, Error **error)
{
    session_announce(session, "profiling");
    result->profile = profile_measure(session->harness, arch_find(result->device.arch), error);
    if (!result->profile)
        return error_prefix(error, "while profiling: ");
    show_progress(result, session->options);
    return true;
}

static bool affords_build(Runner *runner, const KernelSpec *kernel_spec)
{
    g_autoptr(GString) kernel = g_string_new(NULL);
    g_autoptr(GString) build = g_string_new(NULL);
    for (int i = 0; i < kernel_spec->source_count; i++) {
        const Source *source = &kernel_spec->sources[i];
        fingerprint_source(source, build);
        g_string_append(kernel, source->path);
        for (const char *const *entry = source->entries; *entry; entry++)
            g_string_append_printf(kernel, " %.*s", (int)strcspn(*entry, "<"), *entry);
    }
    if (!g_hash_table_contains(runner->builds, build->str)) {
        int count = GPOINTER_TO_INT(g_hash_table_lookup(runner->kernels, kernel->str)) + 1;
        bool traced = count <= FREE_TRACED_BUILDS || count % BUILDS_PER_TRACED == 0;
        g_hash_table_insert(runner->kernels, g_strdup(kernel->str), GINT_TO_POINTER(count));
        g_hash_table_insert(runner->builds, g_strdup(build->str), GINT_TO_POINTER(traced));
    }
    return g_hash_table_lookup(runner->builds, build->str);
}

/* A caller with `on_result` shows the verdict before the trace, so it can afford every build. */
static bool traces_unasked(Runner *runner, const Session *session, const Result *result)
{
    return result->verdict == VERDICT_PASS && result->device.emulated && !result->traced &&
           !result->profiled && g_strcmp0(g_getenv("HIPLENS_AUTO_TRACE"), "0") != 0 &&
           (session->options->on_result || affords_build(runner, &session->problem->kernel));
}

static bool compare_files(Result *result, Error **error)
{
    note_config_files(result);
    Target target = device_target(NULL);
    result->problem = problem_resolve(result->origin, &target, error);
    if (!result->problem || !stored_run_compare(result, error))
        return false;
    stored_diagnosis_run(result);
    return true;
}

/* So that the map of a failure outlives a worker that timing or an experiment ends. */
static void fetch_failed_grades(const Result *result)
{
    for (guint i = 0; i < result->outputs->len; i++)
        if (((const Comparison *)result->outputs->pdata[i])->mismatches)
            comparison_grades(result->outputs->pdata[i]);
}

static bool run_stages(Runner *runner, Result *result, const RunOptions *options, Error **error)
{
    if (!options->trace && !options->profile && problem_is_stored(result->origin))
        return compare_files(result, error);
    if (!resolve(runner, result, error))
        return false;
    if (options->edits &&
        !edited_sources_apply(runner->device, result->problem, options->edits, error))
        return false;
    device_set_timeout(runner->device, options->timeout);
    if (device_store(runner->device))
        remote_store_begin_run(device_store(runner->device));
    g_auto(Session) session = {.device = runner->device,
                               .cache = runner->cache,
                               .options = options,
                               .problem = result->problem};
    session.stages = result->stages;
    if (!verification_run(&session, result, error) || !repeat_run(&session, result, error)) {
        if (!error_is_the_kernels(*error))
            return false;
        result->verdict = VERDICT_FAULT;
    }
    if (result->verdict == VERDICT_PASS && !options->edits)
        passed_versions_keep(session.harness->plan, result->begun);
    traced_run_add_waived(result);
    show_progress(result, options);
    if (!options->verdict_only)
        fetch_failed_grades(result);
    /* Timing comes first, because an experiment may cost the worker its life. */
    if (options->timing && result->verdict != VERDICT_FAULT && !measure(&session, result, error))
        return false;
    if (options->profile && result->verdict != VERDICT_FAULT && !profile(&session, result, error))
        return false;
    if (options->verdict_only)
        return true;
    session_announce(&session, "explaining");
    int64_t generation = device_generation(runner->device);
    bool explained = diagnosis_run(&session, result);
    if (explained && device_generation(runner->device) == generation &&
        traces_unasked(runner, &session, result)) {
        if (options->on_pass)
            options->on_pass(result, options->context);
        show_progress(result, options);
        pass_trace_run(&session, result);
        explained = !device_is_cancelled(runner->device);
    }
    session_announce(&session, NULL);
    if (explained)
        return true;
    g_clear_pointer(error, error_free);
    return error_set_kind(error, ERROR_CANCELLED, NO_LOCATION, "cancelled");
}

/* From a GPU, a trace moves to the emulated target that is most like it. A profile's counts hold
 * for one architecture only, so it moves only to the same one. */
static Runner *observing_runner(Runner *runner, const RunOptions *options)
{
    const DeviceInfo *device = runner_start(runner, NULL);
    if (!device || device->emulated || (options->profile && !arch_find(device->arch)))
        return runner;
    return runner_secondary(runner, device_target_nearest(device));
}

Result *runner_run(Runner *runner, Case *selected, const RunOptions *options)
{
    static const Verdict verdicts[] = {
        [ERROR_INVALID] = VERDICT_ERROR,
        [ERROR_UNSUPPORTED] = VERDICT_UNSUPPORTED,
        [ERROR_FAULT] = VERDICT_FAULT,
        [ERROR_TIMEOUT] = VERDICT_FAULT,
    };
    if (options->trace || options->profile)
        runner = observing_runner(runner, options);
    RunOptions effective = *options;
    if (effective.timeout <= 0)
        effective.timeout = DEFAULT_TIMEOUT;
    g_autoptr(Result) result = result_new(selected);
    result->engine_choice = options->profile ? ENGINE_MACHINE : options->engine;
    result->profiled = options->profile;
    result->traced = options->trace;
    result->repeat = options->repeat;
    gint64 started = g_get_monotonic_time();
    bool completed = run_stages(runner, result, &effective, &result->reason);
    result->seconds = (double)(g_get_monotonic_time() - started) / 1e6;
    buffer_cache_end_run(runner->cache);
    /* Launches after the first only print the same again. */
    g_autofree char *log = device_take_log(runner->device);
    if (!result->log)
        result->log = g_steal_pointer(&log);
    if (!completed && result->reason->kind == ERROR_CANCELLED)
        return NULL;
    /* This happens at most once for each source, since none moves back. */
    if (!completed && result->reason->kind == ERROR_RERUN)
        return runner_run(runner, selected, options);
    if (!completed)
        result->verdict = verdicts[result->reason->kind];
    return g_steal_pointer(&result);
}

/* Only a trace knows which block wrote an element, so a small case that has none gets one. */
static BlockChoice choose_block(Runner *runner, const Result *result, const RunOptions *options,
                                int64_t block[3])
{
    const Comparison *output = NULL;
    for (guint i = result->outputs->len; i-- > 0;)
        if (((const Comparison *)result->outputs->pdata[i])->mismatches)
            output = result->outputs->pdata[i];
    if (!output)
        return watched_run_crashed_block(result, block) ? BLOCK_CRASHED : BLOCK_FIRST;
    g_autoptr(Result) traced = NULL;
    if (!result->trace && traced_run_is_small(&(Session){.problem = result->problem}))
        traced = runner_run(runner, result->origin,
                            &(RunOptions){.engine = result->engine_choice,
                                          .trace = true,
                                          .verdict_only = true,
                                          .timeout = WRITER_TIMEOUT,
                                          .on_stage = options->on_stage,
                                          .context = options->context});
    const Trace *trace = traced ? traced->trace : result->trace;
    const TensorSpec *spec = trace ? problem_tensor(trace->problem, output->spec->name) : NULL;
    if (!spec || output->first.flat >= layout_elements(&spec->layout))
        return BLOCK_UNTRACED;
    Writer writer = trace_writer(trace, spec, output->first.flat);
    memcpy(block, writer.at.block, sizeof writer.at.block);
    return writer.count ? BLOCK_WRITER : BLOCK_NO_WRITER;
}

Recording *runner_watch(Runner *runner, const Result *result, const WatchRequest *request,
                        const RunOptions *options)
{
    WatchRequest chosen = *request;
    BlockChoice choice =
        request->has_block ? BLOCK_GIVEN : choose_block(runner, result, options, chosen.block);
    if (result->traced || result->profiled)
        runner = observing_runner(runner, &(RunOptions){.profile = result->profiled});
    if (options->on_stage)
        options->on_stage("watching", options->context);
    device_set_timeout(runner->device, options->timeout > 0 ? options->timeout : DEFAULT_TIMEOUT);
    g_autoptr(Recording) recording = watched_run(runner->device, runner->cache, result, &chosen);
    recording->block_choice = choice;
    return device_is_cancelled(runner->device) ? NULL : g_steal_pointer(&recording);
}

/* Replaces *runner with one for the emulator. */
static Problem *resolve_for_replay(Runner **runner, const Result *result, const RunOptions *options,
                                   Error **error)
{
    *runner =
        runner_secondary(*runner, result->device.emulated ? result->device.name
                                                          : device_target_nearest(&result->device));
    if (options->on_stage)
        options->on_stage("recording", options->context);
    g_autoptr(Result) again = result_new(result->origin);
    again->engine_choice = ENGINE_MACHINE;
    Error *failure = NULL;
    if (!resolve(*runner, again, &failure)) {
        error_pass(error, &failure);
        return NULL;
    }
    device_set_timeout((*runner)->device,
                       options->timeout > 0 ? options->timeout : DEFAULT_TIMEOUT);
    return problem_ref(again->problem);
}

static ReplaySubject replay_subject(const Runner *runner, Problem *problem, const Result *result)
{
    return (ReplaySubject){.device = runner->device,
                           .cache = runner->cache,
                           .problem = problem,
                           .code = result->engine == ENGINE_MACHINE ? REPLAY_SAME_CODE
                                                                    : REPLAY_BY_LINE};
}

Replay *runner_replay(Runner *runner, const Result *result, const ReplayRequest *request,
                      const RunOptions *options, Error **error)
{
    g_autoptr(Problem) problem = resolve_for_replay(&runner, result, options, error);
    const ReplaySubject subject = replay_subject(runner, problem, result);
    Replay *replay = problem ? replay_run_block(&subject, request, error) : NULL;
    g_free(device_take_log(runner->device));
    return replay;
}

static void note_reported(Origin *origin, const Result *result)
{
    for (guint i = 0; i < result->outputs->len; i++) {
        Comparison *output = result->outputs->pdata[i];
        if (!g_str_equal(output->spec->name, origin->spec->name))
            continue;
        origin->output = comparison_ref(output);
        origin->reported = handle_at(output->got, origin->flat);
    }
    for (guint i = 0; i < result->intermediates->len; i++) {
        const Intermediate *intermediate = result->intermediates->pdata[i];
        if (g_str_equal(intermediate->spec->name, origin->spec->name))
            origin->reported = handle_at(intermediate->values, origin->flat);
    }
}

static Origin *follow(const ReplaySubject *subject, const Result *result, const char *tensor,
                      int64_t flat, Error **error)
{
    Origin *origin = replay_run_origin(subject, tensor, flat, error);
    if (origin)
        note_reported(origin, result);
    return origin;
}

Origin *runner_origin(Runner *runner, const Result *result, const char *tensor, int64_t flat,
                      const RunOptions *options, Error **error)
{
    const TensorSpec *spec = problem_tensor(result->problem, tensor);
    if (spec->role == ROLE_INPUT || spec->of_reference) {
        error_set(error, NO_LOCATION, "the kernel does not compute %s", tensor);
        error_advise(error, "choose an element of an output or a workspace");
        return NULL;
    }
    g_autoptr(Problem) problem = resolve_for_replay(&runner, result, options, error);
    ReplaySubject subject = replay_subject(runner, problem, result);
    Origin *origin = problem ? follow(&subject, result, tensor, flat, error) : NULL;
    /* A fused product may be the very fault. */
    if (origin && subject.code == REPLAY_BY_LINE && !origin_agrees_with_run(origin)) {
        origin_unref(origin);
        subject.code = REPLAY_UNPACKED;
        origin = follow(&subject, result, tensor, flat, error);
    }
    g_free(device_take_log(runner->device));
    return origin;
}

ReplayRequest runner_default_replay(const Result *result)
{
    if (result->reason && result->reason->kind == ERROR_FAULT)
        return (ReplayRequest){.choice = REPLAY_FAULT};
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        if (output->mismatches)
            return (ReplayRequest){
                .choice = REPLAY_WRITER, .tensor = output->spec->name, .flat = output->first.flat};
    }
    return (ReplayRequest){.choice = REPLAY_INDEX};
}

static Profile *profile_alone(Runner *runner, Result *result, double timeout, Error **error)
{
    if (!resolve(runner, result, error) || !memory_check(result->problem, &result->device, error))
        return NULL;
    device_set_timeout(runner->device, timeout);
    g_autoptr(Harness) harness = harness_compile(runner->device, result->problem, NULL, error);
    g_autoptr(GArray) values =
        harness ? input_data_generate(result->problem, runner->cache, error) : NULL;
    if (!values || !harness_load(harness, values, runner->cache, error))
        return NULL;
    return profile_measure(harness, arch_find(result->device.arch), error);
}

Profile *runner_profile(Runner *runner, Case *selected, const RunOptions *options, Error **error)
{
    g_autoptr(Result) result = result_new(selected);
    result->engine_choice = ENGINE_MACHINE;
    result->profiled = true;
    double timeout = options->timeout > 0 ? options->timeout : DEFAULT_TIMEOUT;
    Profile *profile = profile_alone(runner, result, timeout, &result->reason);
    buffer_cache_end_run(runner->cache);
    g_free(device_take_log(runner->device));
    if (!profile)
        error_pass(error, &result->reason);
    return profile;
}
