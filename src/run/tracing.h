/* Runs a session's kernel under the emulator's checks. */
#pragma once

#include "run/session.h"

/* Gives the result its trace, and a finding for each fault. The worker may not survive a success.
 */
bool tracing_run(Session *session, Result *result, Error **error);
