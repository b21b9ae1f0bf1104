#include "tui/model/state.h"

#include "base/paths.h"
#include "tui/model/history.h"
#include "tui/model/staleness.h"
#include "tui/widgets/status.h"

enum {
    GREY_AFTER_US = 150000,
    /* Edits this close together come from a key that is held. */
    KEY_REPEAT_US = 150000,
    /* How long after the last edit a run that it overtook may still give its verdict. */
    PATIENCE_US = 500000,
};

typedef struct {
    Job job;
    EditBuffer *edits;
    Case *selected;
    int64_t saves;
    bool delivered;
    bool overtaken;             /* by an edit, which runs when this run has given its verdict */
    _Atomic bool expects_edits; /* so it pauses after the verdict */
} Run;

static void clear_problem(State *state)
{
    g_clear_pointer(&state->problem, problem_unref);
    g_clear_pointer(&state->error, error_free);
    g_clear_pointer(&state->fields, g_ptr_array_unref);
}

void state_close(State *state)
{
    clear_problem(state);
    g_clear_pointer(&state->result, result_unref);
    g_clear_pointer(&state->sources, g_ptr_array_unref);
    debugger_clear(&state->debugger);
}

Target state_target(const State *state)
{
    return state->device_info.name[0] ? device_target(&state->device_info)
                                      : device_target_named(state->device);
}

Problem *state_resolve(const State *state, Case *selected, Error **error)
{
    Target target = state_target(state);
    return problem_resolve(selected, &target, error);
}

GPtrArray *state_fields(const State *state, Case *selected)
{
    g_autoptr(Problem) problem = state_resolve(state, selected, NULL);
    return problem ? field_list(problem) : g_ptr_array_new();
}

static void watch_files(State *state)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_copy(state->sources, NULL, NULL);
    if (state->node && !state->node->children)
        tree_list_paths(state->node, paths);
    if (state->result_edits)
        tree_list_paths(state->result_edits->file, paths);
    file_watch_set(state->watch, paths);
}

static void resolve(State *state)
{
    clear_problem(state);
    const char *device =
        state->edits ? case_device(state->edits->selected, state->chosen_device) : state->device;
    if (device != state->device)
        state->device_info = (DeviceInfo){0};
    state->device = device;
    if (state->edits)
        state->problem = state_resolve(state, state->edits->selected, &state->error);
    state->fields = state->problem ? field_list(state->problem) : g_ptr_array_new();
}

static void mark_stale(State *state)
{
    if (!state->stale_since)
        state->stale_since = g_get_monotonic_time();
}

bool state_refresh(State *state, TreeNode *file)
{
    tree_load(file);
    if (!tree_refresh(file))
        return false;
    state->saves++;
    if (state->result_edits && state->result_edits->file == file)
        mark_stale(state);
    if (state->edits && state->edits->file == file)
        resolve(state);
    return true;
}

void state_select(State *state, TreeNode *node, int64_t number)
{
    if (node)
        state_refresh(state, node);
    if (node && number < 0 && node->case_count == 1)
        number = 0;
    bool one = node && number >= 0 && number < node->case_count;
    state->node = node;
    state->edits = one ? tree_edit_buffer(node, number) : NULL;
    resolve(state);
    watch_files(state);
}

void state_reveal(State *state, TreeNode *node, int64_t number)
{
    state_select(state, node, number);
    for (TreeNode *above = node; above; above = above->parent)
        above->expanded |= above != node || number >= 0;
    state->reveals++;
}

SourceLocation state_config_location(const State *state)
{
    if (!state->node || state_error(state))
        return NO_LOCATION;
    return (SourceLocation){.file = state->node->path};
}

Result *state_result(const State *state)
{
    return state->edits && state->edits == state->result_edits ? state->result : NULL;
}

const Error *state_error(const State *state)
{
    if (state->node && state->node->error)
        return state->node->error;
    if (state->error)
        return state->error;
    const Result *result = state_result(state);
    return result ? result->reason : NULL;
}

bool state_looks_stale(const State *state)
{
    return state->stale_since && (!job_queue_current(state->jobs) ||
                                  g_get_monotonic_time() - state->stale_since > GREY_AFTER_US);
}

bool state_require_problem(State *state)
{
    if (state->problem)
        return true;
    if (state_error(state))
        status_error(state_error(state));
    else
        status_show(STYLE_WARNING, "Select one case first.");
    return false;
}

static void record_device(Job *job, State *state, void *data)
{
    const DeviceInfo *device = data;
    if (job->device != state->device || g_str_equal(device->name, state->device_info.name))
        return;
    state->device_info = *device;
    resolve(state);
}

void state_start_device(Job *job, Runner *runner)
{
    const DeviceInfo *device = runner_start(runner, NULL);
    if (device)
        job_queue_post(job, record_device, g_memdup2(device, sizeof *device), g_free);
}

/* A run that stops early may not have reached every header, so the previous list stays watched. A
 * header first seen in this run was not watched during it, so its change time is checked here. */
static void update_sources(State *state, const Result *result)
{
    g_autoptr(GPtrArray) watched = g_ptr_array_copy(state->sources, NULL, NULL);
    if (result->outputs->len)
        g_ptr_array_set_size(state->sources, 0);
    for (guint i = 0; i < result->files->len; i++) {
        const char *path = g_intern_string(result->files->pdata[i]);
        if (!g_ptr_array_find(state->sources, path, NULL))
            g_ptr_array_add(state->sources, (char *)path);
        if (!g_ptr_array_find(watched, path, NULL) && paths_change_time(path) >= result->begun)
            file_watch_add_change(state->watch, path);
    }
    watch_files(state);
}

static void deliver(Job *job, State *state, void *data)
{
    Run *run = (Run *)job;
    Result *result = data;
    if (!run->delivered)
        state->result_serial++;
    g_clear_pointer(&state->result, result_unref);
    state->result = result_ref(result);
    state->result_edits = run->edits;
    state->stale_since = 0;
    if (run->saves != state->saves || run->overtaken)
        mark_stale(state);

    update_sources(state, result);

    ResultSummary *summary = result_summary_new(result);
    staleness_track(state->staleness_watch, run->edits->file, run->edits->number, summary);
    Target target = state_target(state);
    history_record(&target, run->edits, summary, run->delivered);
    result_summary_unref(summary);
    run->delivered = true;
    if (run->overtaken && run->edits == state->edits)
        state_run(state);
}

static void post_result(Result *result, void *job)
{
    job_queue_post(job, deliver, result_ref(result), (GDestroyNotify)result_unref);
}

/* Cancelling a run in its pause costs nothing. Later, in a compiler, it would cost the worker. */
static void post_progress(Result *result, void *job)
{
    post_result(result, job);
    if (atomic_exchange(&((Run *)job)->expects_edits, false))
        job_queue_pause(job, KEY_REPEAT_US);
}

static void work(Job *job, Runner *runner)
{
    state_start_device(job, runner);
    g_autoptr(Result) result = runner_run(runner, ((Run *)job)->selected, &job->options);
    if (result)
        post_result(result, job);
}

static void release(Job *job)
{
    case_unref(((Run *)job)->selected);
}

/* Called before a run, so that a save during the first compilation is not missed. */
static void watch_kernel_sources(State *state)
{
    const Problem *problem = state->problem;
    for (int i = 0; problem && i < problem->kernel.source_count; i++) {
        const char *path = g_intern_string(problem->kernel.sources[i].path);
        if (!g_ptr_array_find(state->sources, path, NULL))
            g_ptr_array_add(state->sources, (char *)path);
    }
    watch_files(state);
}

static void start(State *state, bool no_cache)
{
    EditBuffer *edits = state->edits;
    if (!edits) {
        state_require_problem(state);
        return;
    }
    edits->file->live = true;
    if (edits == state->result_edits)
        mark_stale(state);
    watch_kernel_sources(state);
    Run *run = g_new0(Run, 1);
    run->job = (Job){.work = work, .clear = release, .options = state->run, .no_cache = no_cache};
    run->job.options.on_result = post_progress;
    run->edits = edits;
    run->selected = case_ref(edits->selected);
    run->saves = state->saves;
    run->expects_edits = state->edited_at - state->edited_before < KEY_REPEAT_US &&
                         g_get_monotonic_time() - state->edited_at < KEY_REPEAT_US;
    job_queue_submit(state->jobs, &run->job, state->device);
}

void state_run(State *state)
{
    start(state, false);
}

void state_run_uncached(State *state)
{
    if (state->edits && state_refresh(state, state->node))
        state_select(state, state->node, state->edits->number);
    start(state, true);
}

/* The selected case's run, if it has not yet given a verdict. */
static Run *run_before_verdict(const State *state)
{
    const Job *job = job_queue_current(state->jobs);
    Run *run = job && job->work == work ? (Run *)job : NULL;
    return run && !run->delivered && run->edits == state->edits ? run : NULL;
}

/* If each edit cancelled the run before it, a held key would show no result until its release. */
static void run_after_edit(State *state)
{
    state->edited_before = state->edited_at;
    state->edited_at = g_get_monotonic_time();
    Run *run = run_before_verdict(state);
    if (run)
        run->expects_edits = run->overtaken = true;
    else
        state_run(state);
}

void state_poll(State *state)
{
    const Run *run = run_before_verdict(state);
    if (run && run->overtaken && g_get_monotonic_time() - state->edited_at > PATIENCE_US)
        state_run(state);
}

static void case_changed(State *state, void (*rerun)(State *state))
{
    resolve(state);
    staleness_check_edits(state->edits);
    if (state->edits && state->edits->file->live)
        rerun(state);
}

void state_case_changed(State *state)
{
    case_changed(state, run_after_edit);
}

static bool change(State *state, Case *selected, void (*rerun)(State *state), Error **error)
{
    g_assert(state->edits);
    g_autoptr(Problem) problem = state_resolve(state, selected, error);
    if (!problem)
        return false;
    EditBuffer *edits = state->edits;
    if (!edit_buffer_same_case(selected, edits->selected))
        edit_buffer_change(edits, selected);
    case_changed(state, rerun);
    return true;
}

bool state_change(State *state, Case *selected, Error **error)
{
    return change(state, selected, run_after_edit, error);
}

bool state_set(State *state, const char *key, const char *value, Error **error)
{
    if (!state->edits)
        return error_set(error, NO_LOCATION, "no case is selected");
    g_autoptr(Case) selected = case_with(state->edits->selected, key, value);
    return state_change(state, selected, error);
}

bool state_open(State *state, Case *selected, Error **error)
{
    if (!state->edits)
        return error_set(error, NO_LOCATION, "no case is selected");
    state->edits->file->live = true;
    g_autoptr(Case) current = edit_buffer_copy_edits(selected, state->edits->selected);
    return change(state, current, state_run, error);
}

static void change_device(State *state, const char *device)
{
    job_queue_cancel(state->jobs);
    state->device = state->chosen_device = g_intern_string(device);
    state->device_info = (DeviceInfo){0};
    tree_clear_summaries(state->root);
    mark_stale(state);
}

void state_set_device(State *state, const char *device)
{
    change_device(state, device);
    state_case_changed(state);
}

bool state_open_with(State *state, Case *selected, const Experiment *how)
{
    bool same = !how->device || !*how->device || g_str_equal(how->device, state->device_info.name);
    bool retraced = how->trace && !state->device_info.emulated;
    if (!same && !retraced)
        change_device(state, how->device);
    int repeat = state->run.repeat;
    state->run.trace = how->trace;
    state->run.repeat = MAX(how->repeat, repeat);
    g_autoptr(Error) error = NULL;
    bool opened = state_open(state, selected, &error);
    state->run.repeat = repeat;
    if (!opened)
        status_error(error);
    return opened;
}

static bool any_read(const TreeNode *file, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        if (file->loaded && tree_reads(file, paths->pdata[i]))
            return true;
    }
    return false;
}

void state_files_changed(State *state, const GPtrArray *paths)
{
    TreeNode *node = state->node;
    TreeNode *ran = state->result_edits ? state->result_edits->file : NULL;
    bool source = false;
    for (guint i = 0; i < paths->len; i++)
        source |= g_ptr_array_find(state->sources, paths->pdata[i], NULL);
    bool selected = node && !node->children && any_read(node, paths);
    bool result_config_changed = ran && any_read(ran, paths);

    state->saves++;
    history_files_saved(paths);
    if (source || result_config_changed)
        mark_stale(state);
    if (result_config_changed && ran != node)
        tree_reload(ran);
    if (selected) {
        int64_t number = state->edits ? state->edits->number : -1;
        tree_reload(node);
        if (state->edits && node->case_count)
            number = state->edits->number;
        else if (result_config_changed && ran == node && number < 0)
            number = state->result_edits->number;
        state_select(state, node, number);
    }
    if (state->edits && node && node->live && (selected || source))
        state_run(state);
}
