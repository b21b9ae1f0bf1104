/* Adds the sanitizer's trace and findings to a result. */
#pragma once

#include "run/session.h"

/* Gives the result its trace, and a finding for each fault that is not waived. The worker may not
 * survive a success. */
bool traced_run_start(Session *session, Result *result, Error **error);

/* Once there is a verdict: adds the waived findings, and logs each waiver that matched none. */
void traced_run_add_waived(Result *result);

/* Whether a case on the emulator is small enough to trace whole without --trace. */
bool traced_run_is_small(const Session *session);

/* How far a trace with a limit on its accesses got. */
typedef struct {
    bool failed;    /* it did not run to an end, and the counts are 0 */
    int64_t blocks; /* that it began, over all launches */
    int64_t all_blocks;
    int64_t accesses; /* the limit, if that cut it short; else 0 */
} TraceExtent;

/* Traces a case of any size up to such a limit, and adds its findings, the waived ones last. The
 * worker may not survive. */
TraceExtent traced_run_briefly(Session *session, GPtrArray *findings);
