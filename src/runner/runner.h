/* Takes cases to results on one device. Between cases it keeps the worker, the inputs and the
 * expected outputs, and redoes only what changed. Calls come from one thread at a time. */
#pragma once

#include "run/exec/device_target.h"
#include "run/options.h"
#include "run/replay/replay_run.h"
#include "run/watch/watched_run.h"

typedef struct Runner Runner;

/* `device` is as --device takes it, or NULL for the default. Nothing is started yet. */
Runner *runner_new(const char *device);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

/* See device_wrap. */
void runner_wrap(Runner *runner, const char *const *command);

/* Starts the device unless it is running, and describes it. */
const DeviceInfo *runner_start(Runner *runner, Error **error);

/* For experiments between runs. */
Device *runner_device(Runner *runner);

/* A runner for another device, which this one owns, and cancels and resumes with itself. For this
 * runner's own device, or "", it is this one. */
Runner *runner_secondary(Runner *runner, const char *device);

/* The same, with `device` as runner_new takes it. Give it what case_device says. */
Runner *runner_on(Runner *runner, const char *device);

/* The result, whatever went wrong; NULL only if the run was cancelled. */
Result *runner_run(Runner *runner, Case *selected, const RunOptions *options);

/* Records watches in the kernel of a result that this runner made. Of the options it uses the
 * timeout and `on_stage`. NULL only if it was cancelled. */
Recording *runner_watch(Runner *runner, const Result *result, const WatchRequest *request,
                        const RunOptions *options);

/* These run a result's case again on the machine engine, to which they move from a GPU. Of the
 * options they use the timeout and `on_stage`. `tensor` is an output or a workspace. */
Replay *runner_replay(Runner *runner, const Result *result, const ReplayRequest *request,
                      const RunOptions *options, Error **error);
Origin *runner_origin(Runner *runner, const Result *result, const char *tensor, int64_t flat,
                      const RunOptions *options, Error **error);

/* The block that faulted, or that wrote the first wrong element, or else the first. */
ReplayRequest runner_default_replay(const Result *result);

/* Only the profile, from one launch with no reference and no verdict. The runner's device must be
 * emulated. */
Profile *runner_profile(Runner *runner, Case *selected, const RunOptions *options, Error **error);

/* Drops the inputs and expected outputs that it and its secondary runners have cached. */
void runner_forget(Runner *runner);

/* From any thread: ends the run in progress, and rejects later ones until runner_resume. */
void runner_cancel(Runner *runner);
void runner_resume(Runner *runner);
