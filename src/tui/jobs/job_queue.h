/* A thread that runs kernels, one job at a time, so that the screen never waits for a device. A job
 * sends its results to the main thread as messages. */
#pragma once

#include "runner/runner.h"

#include <stdatomic.h>

typedef struct JobQueue JobQueue;
typedef struct State State;
typedef struct Job Job;

/* The first member of a larger struct from g_new0. The queue calls `clear`, and then frees it. */
struct Job {
    const char *title; /* "audit"; NULL for a plain run */
    bool resumable;    /* a newer job may interrupt it; `work` is called again afterwards */
    bool no_cache;     /* drop cached inputs and reference outputs first */
    void (*work)(Job *job, Runner *runner); /* runs on the job thread */
    void (*finish)(Job *job, State *state); /* optional; not called if it was cancelled */
    void (*clear)(Job *job);
    void *context;         /* the view that started it, for callbacks and job_queue_find; or NULL */
    RunOptions options;    /* job_queue_submit sets `on_stage` and `context` */
    _Atomic int64_t done;  /* for the progress display */
    _Atomic int64_t total; /* 0 if it is not known */

    /* Set by the queue. */
    JobQueue *queue;
    const char *device;
    _Atomic(const char *) stage;
    int64_t started;
    bool cancelled;
    bool interrupted;
};

JobQueue *job_queue_new(void);
void job_queue_free(JobQueue *queue);

/* Readable when messages are waiting for job_queue_deliver. */
int job_queue_descriptor(const JobQueue *queue);
void job_queue_deliver(JobQueue *queue, State *state);

/* Makes the descriptor readable. Safe from any thread. */
void job_queue_wake(JobQueue *queue);

/* Takes ownership of the job and starts it on `device` (NULL for the default). Earlier jobs are
 * cancelled, with one exception: a resumable job is only paused by a job that is not resumable. */
void job_queue_submit(JobQueue *queue, Job *job, const char *device);
void job_queue_cancel(JobQueue *queue);

/* The newest job that has not finished, or NULL. */
const Job *job_queue_current(const JobQueue *queue);

/* The newest job with this `context` that has neither finished nor been cancelled, or NULL. */
const Job *job_queue_find(const JobQueue *queue, const void *context);

/* Call from a job's `work`. The main thread calls `deliver`, unless the job has been cancelled, and
 * then passes `data` to `destroy` in either case. */
void job_queue_post(Job *job, void (*deliver)(Job *job, State *state, void *data), void *data,
                    GDestroyNotify destroy);

/* Call from a job's `work`. Waits that long, or until a newer job interrupts this one. */
void job_queue_pause(Job *job, int64_t microseconds);
