/* Messages that the worker sends to hiplens in the middle of a request. */
#pragma once

#include "base/error.h"

/* For a backend whose kernel has crashed beyond recovery: sends `error` as the answer to the
 * request in progress, and ends the process. Any thread may call it. */
_Noreturn void worker_abort(const Error *error);

/* Tells hiplens what the request in progress is waiting for. */
void worker_announce(const char *stage);

/* Has worker_abort call this first; NULL for nothing. */
void worker_before_abort(void (*call)(void *context), void *context);
