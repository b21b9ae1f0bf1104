/* The automatic trace of a pass. A race often leaves the emulator's numbers right. */
#pragma once

#include "run/session.h"

/* Traces the case's first accesses and, if those are not all, a smaller case. Puts warnings before
 * the result's findings, and sets its `partial_trace`. The worker may not survive. */
void pass_trace_run(Session *session, Result *result);
