#include "tui/jobs/job_queue.h"

#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    Job *job;
    void (*deliver)(Job *job, State *state, void *data); /* NULL in the message that ends a job */
    void *data;
    GDestroyNotify destroy;
} Message;

struct JobQueue {
    GThread *thread;
    int descriptor;
    GAsyncQueue *messages;
    GQueue unfinished; /* main thread only; newest first */

    Runner *cached_runner; /* job thread only; reused by the next job */
    const char *device;

    GMutex mutex;
    GCond changed;
    GQueue waiting;
    Job *running;
    Runner *runner; /* set while the running job can be cancelled */
    bool closing;
};

void job_queue_wake(JobQueue *queue)
{
    eventfd_write(queue->descriptor, 1);
}

void job_queue_post(Job *job, void (*deliver)(Job *job, State *state, void *data), void *data,
                    GDestroyNotify destroy)
{
    JobQueue *queue = job->queue;
    Message message = {.job = job, .deliver = deliver, .data = data, .destroy = destroy};
    g_async_queue_push(queue->messages, g_memdup2(&message, sizeof message));
    job_queue_wake(queue);
}

void job_queue_pause(Job *job, int64_t microseconds)
{
    JobQueue *queue = job->queue;
    int64_t end = g_get_monotonic_time() + microseconds;
    g_mutex_lock(&queue->mutex);
    while (!job->interrupted && g_cond_wait_until(&queue->changed, &queue->mutex, end))
        continue;
    g_mutex_unlock(&queue->mutex);
}

static Runner *runner_for(JobQueue *queue, const char *device)
{
    if (queue->device != device)
        g_clear_pointer(&queue->cached_runner, runner_free);
    if (!queue->cached_runner)
        queue->cached_runner = runner_new(device);
    queue->device = device;
    return queue->cached_runner;
}

/* Called with the mutex held. */
static void run_job(JobQueue *queue, Job *job)
{
    g_mutex_unlock(&queue->mutex);
    Runner *runner = runner_for(queue, job->device);
    runner_resume(runner);
    if (job->no_cache)
        runner_forget(runner);
    g_mutex_lock(&queue->mutex);
    if (job->cancelled || job->interrupted)
        return;
    queue->runner = runner;
    g_mutex_unlock(&queue->mutex);
    job->work(job, runner);
    g_mutex_lock(&queue->mutex);
    queue->runner = NULL;
}

static void *run_jobs(void *context)
{
    JobQueue *queue = context;
    g_mutex_lock(&queue->mutex);
    while (queue->waiting.length || !queue->closing) {
        Job *job = queue->running = g_queue_pop_head(&queue->waiting);
        if (!job) {
            g_cond_wait(&queue->changed, &queue->mutex);
            continue;
        }
        job->interrupted = false;
        if (!job->cancelled)
            run_job(queue, job);
        queue->running = NULL;
        if (job->interrupted && !job->cancelled)
            g_queue_push_tail(&queue->waiting, job);
        else
            job_queue_post(job, NULL, NULL, NULL);
    }
    g_mutex_unlock(&queue->mutex);
    g_clear_pointer(&queue->cached_runner, runner_free);
    return NULL;
}

JobQueue *job_queue_new(void)
{
    JobQueue *queue = g_new0(JobQueue, 1);
    queue->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    queue->messages = g_async_queue_new();
    queue->thread = g_thread_new("jobs", run_jobs, queue);
    return queue;
}

/* Called with the mutex held. The job thread wakes once that is released. */
static void preempt(JobQueue *queue, bool except_resumable)
{
    for (GList *link = queue->unfinished.head, *next; link; link = next) {
        Job *job = link->data;
        next = link->next;
        if (!except_resumable || !job->resumable) {
            job->cancelled = true;
            g_queue_delete_link(&queue->unfinished, link);
        }
    }
    if (queue->running)
        queue->running->interrupted = true;
    g_cond_signal(&queue->changed);
    if (queue->runner)
        runner_cancel(queue->runner);
}

void job_queue_cancel(JobQueue *queue)
{
    g_autoptr(GMutexLocker) G_GNUC_UNUSED locker = g_mutex_locker_new(&queue->mutex);
    preempt(queue, false);
}

void job_queue_free(JobQueue *queue)
{
    g_mutex_lock(&queue->mutex);
    preempt(queue, false);
    queue->closing = true;
    g_mutex_unlock(&queue->mutex);
    g_thread_join(queue->thread);
    job_queue_deliver(queue, NULL);
    g_async_queue_unref(queue->messages);
    close(queue->descriptor);
    g_free(queue);
}

static void record_stage(const char *stage, void *context)
{
    Job *job = context;
    job->stage = g_intern_string(stage);
}

void job_queue_submit(JobQueue *queue, Job *job, const char *device)
{
    g_assert(job->work && job->clear);
    job->queue = queue;
    job->device = g_intern_string(device);
    job->started = g_get_monotonic_time();
    job->options.on_stage = record_stage;
    job->options.context = job;
    g_mutex_lock(&queue->mutex);
    preempt(queue, !job->resumable);
    g_queue_push_head(&queue->unfinished, job);
    g_queue_push_head(&queue->waiting, job);
    g_mutex_unlock(&queue->mutex);
}

const Job *job_queue_current(const JobQueue *queue)
{
    return queue->unfinished.head ? queue->unfinished.head->data : NULL;
}

const Job *job_queue_find(const JobQueue *queue, const void *context)
{
    for (const GList *link = queue->unfinished.head; link; link = link->next) {
        const Job *job = link->data;
        if (job->context == context)
            return job;
    }
    return NULL;
}

int job_queue_descriptor(const JobQueue *queue)
{
    return queue->descriptor;
}

static void finish_job(JobQueue *queue, Job *job, State *state)
{
    g_queue_remove(&queue->unfinished, job);
    if (!job->cancelled && job->finish)
        job->finish(job, state);
    job->clear(job);
    g_free(job);
}

void job_queue_deliver(JobQueue *queue, State *state)
{
    eventfd_read(queue->descriptor, &(eventfd_t){0});
    for (Message *message; (message = g_async_queue_try_pop(queue->messages)); g_free(message)) {
        if (!message->deliver)
            finish_job(queue, message->job, state);
        else if (!message->job->cancelled)
            message->deliver(message->job, state, message->data);
        if (message->destroy)
            message->destroy(message->data);
    }
}
