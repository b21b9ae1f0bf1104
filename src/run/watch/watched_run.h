/* Launches a result's kernel once more, with probes, and reads what they recorded. It takes the
 * inputs from the cache and the right answer from the result, and leaves the result as it is. */
#pragma once

#include "run/exec/buffer_cache.h"
#include "run/result.h"
#include "run/watch/recording.h"

typedef struct {
    const Watch *watches;
    int count; /* at most WATCH_LIMIT; with 0, runner_watch only chooses the block */
    int64_t block[3];
    bool has_block; /* otherwise runner_watch chooses it */
} WatchRequest;

/* What goes wrong is in the watches' errors. The device must be the result's. */
Recording *watched_run(Device *device, BufferCache *cache, const Result *result,
                       const WatchRequest *request);

/* Reads X[,Y[,Z]] into the request. */
bool watch_request_set_block(WatchRequest *request, const char *text, Error **error);

/* Fails unless one of the kernel's launches has the request's block. */
bool watch_request_check_block(const WatchRequest *request, const KernelSpec *kernel_spec,
                               Error **error);

/* Sets `block`, if the result is of a crash on the emulator. */
bool watched_run_crashed_block(const Result *result, int64_t block[3]);
