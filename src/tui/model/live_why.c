#include "tui/model/live_why.h"

#include "why/why.h"

typedef struct {
    Job job;
    Result *result;
} WhyJob;

LiveWhy *live_why_new(void)
{
    LiveWhy live = {.jobs = job_queue_new(), .applied = g_array_new(FALSE, FALSE, sizeof(Patch))};
    live.is_manual = g_strcmp0(g_getenv("HIPLENS_SUSPECTS"), "off") == 0;
    return g_memdup2(&live, sizeof live);
}

void live_why_free(LiveWhy *live)
{
    job_queue_free(live->jobs);
    explanation_unref(live->explanation);
    g_array_unref(live->applied);
    g_free(live);
}

bool live_why_has_failure(const State *state)
{
    const Result *result = state_result(state);
    return result && !state->stale_since && why_has_fault(result);
}

static bool is_current(const State *state)
{
    return live_why_has_failure(state) && state->why->result_serial == state->result_serial;
}

static void deliver(Job *job G_GNUC_UNUSED, State *state, void *explanation)
{
    explanation_unref(state->why->explanation);
    state->why->explanation = explanation_ref(explanation);
}

static void post(Explanation *explanation, void *job)
{
    job_queue_post(job, deliver, explanation_ref(explanation), (GDestroyNotify)explanation_unref);
}

static void show_stage(const char *stage, void *context)
{
    Job *job = context;
    job->stage = g_intern_string(stage);
    job_queue_wake(job->queue);
}

static void work(Job *job, Runner *runner)
{
    WhyOptions options = {.run = job->options, .on_update = post, .context = job};
    options.run.on_stage = show_stage;
    runner_start(runner, NULL);
    g_autoptr(Explanation) explanation = why_explain(runner, ((WhyJob *)job)->result, &options);
    if (explanation)
        post(explanation, job);
}

static void finish(Job *job G_GNUC_UNUSED, State *state)
{
    state->why->is_finished = true;
}

static void release(Job *job)
{
    result_unref(((WhyJob *)job)->result);
}

void live_why_request(State *state, bool by_user)
{
    LiveWhy *live = state->why;
    /* A plain run goes on to its findings, which the search starts from. */
    const Job *running = job_queue_current(state->jobs);
    bool waits = running && !running->title;
    by_user |= live->is_asked;
    live->is_asked = by_user && waits;
    if (!live_why_has_failure(state) || waits || (live->is_manual && !by_user) ||
        (is_current(state) && (!by_user || live->is_finished || job_queue_current(live->jobs))))
        return;
    live->result_serial = state->result_serial;
    live->is_finished = false;
    g_clear_pointer(&live->explanation, explanation_unref);
    Result *result = state_result(state);
    WhyJob *own = g_new(WhyJob, 1);
    *own = (WhyJob){
        .job = {.work = work,
                .finish = finish,
                .clear = release,
                .options = {.engine = result->engine_choice, .timeout = state->run.timeout},
                .stage = "starting"},
        .result = result_ref(result)};
    job_queue_submit(live->jobs, &own->job, result->device.name);
}

void live_why_poll(State *state)
{
    LiveWhy *live = state->why;
    job_queue_deliver(live->jobs, state);
    if (job_queue_current(live->jobs) && !is_current(state)) {
        job_queue_cancel(live->jobs);
        live->result_serial = 0;
    }
    /* It holds its result's tensors. */
    if (live->result_serial != state->result_serial)
        g_clear_pointer(&live->explanation, explanation_unref);
}

bool live_why_cancel(State *state)
{
    LiveWhy *live = state->why;
    bool was_running = job_queue_current(live->jobs);
    job_queue_cancel(live->jobs);
    live->is_asked = false;
    /* Nor does one start for a run that is being cancelled. */
    if (job_queue_current(state->jobs) && live->result_serial != state->result_serial) {
        live->result_serial = state->result_serial;
        live->is_finished = false;
        g_clear_pointer(&live->explanation, explanation_unref);
    }
    return was_running;
}

void live_why_set_manual(State *state, bool manual)
{
    LiveWhy *live = state->why;
    live->is_manual = manual;
    if (manual)
        live_why_cancel(state);
    else
        live_why_request(state, true);
}

const Explanation *live_why_get(const State *state)
{
    return is_current(state) ? state->why->explanation : NULL;
}

const char *live_why_stage(const State *state)
{
    const Job *job = job_queue_current(state->why->jobs);
    if (job)
        return job->stage;
    bool is_due = !state->why->is_manual || state->why->is_asked;
    return is_due && live_why_has_failure(state) && !is_current(state) ? "waiting for the run"
                                                                       : NULL;
}

bool live_why_apply(State *state, const Patch *patch, Error **error)
{
    if (!patch_apply(patch, error))
        return false;
    g_array_append_vals(state->why->applied, patch, 1);
    file_watch_add_change(state->watch, patch->edit.file);
    return true;
}

bool live_why_undo(State *state, Error **error)
{
    GArray *applied = state->why->applied;
    g_assert(applied->len > 0);
    const Patch *patch = &g_array_index(applied, Patch, applied->len - 1);
    if (!patch_undo(patch, error))
        return false;
    file_watch_add_change(state->watch, patch->edit.file);
    g_array_set_size(applied, applied->len - 1);
    return true;
}
