#include "tui/model/batch.h"

#include "tui/model/state.h"

typedef struct {
    Job job;
    GPtrArray *cases;
    const char *chosen_device;
    BatchReport *report;
    int64_t reported;
} Batch;

static void deliver(Job *job, State *state, void *summary)
{
    Batch *batch = (Batch *)job;
    batch->report(job, state, batch->reported++, summary);
}

static void work(Job *job, Runner *runner)
{
    const Batch *batch = (Batch *)job;
    state_start_device(job, runner);
    for (; job->done < job->total; job->done++) {
        Case *selected = batch->cases->pdata[job->done];
        Runner *own = runner_on(runner, case_device(selected, batch->chosen_device));
        g_autoptr(Result) result = runner_run(own, selected, &job->options);
        if (!result)
            return;

        job_queue_post(job, deliver, result_summary_new(result), result_summary_unref);
    }
}

static void release(Job *job)
{
    g_ptr_array_unref(((Batch *)job)->cases);
}

void batch_start(State *state, GPtrArray *cases, BatchOptions options)
{
    Batch *batch = g_new0(Batch, 1);
    batch->job = (Job){.title = options.title,
                       .resumable = true,
                       .no_cache = true,
                       .work = work,
                       .finish = options.finish,
                       .context = options.context,
                       .clear = release,
                       .options = state->run,
                       .total = cases->len};
    batch->job.options.timing = options.timing;
    batch->job.options.verdict_only = true;
    batch->cases = cases;
    batch->chosen_device = state->chosen_device;
    batch->report = options.report;
    job_queue_submit(state->jobs, &batch->job, state->device);
}

GPtrArray *batch_cases_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)case_unref);
}
