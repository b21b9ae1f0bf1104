/* NVRTC's precompiled headers, which last only as long as the process. They hold the system headers
 * that a source starts with, such as cooperative_groups.h, which takes a second to read. They never
 * hold a user's file, so no edit can leave them stale.
 *
 * Making one costs a quarter more, so that waits until two compilations in a row could share it. */
#pragma once

#include "worker/gpu/compile_job.h"

/* Adds the options that make or use one, and returns the text to compile in place of the job's.
 * Returns NULL, and adds nothing, if none would help. */
char *precompiled_prepare(const Job *job, GPtrArray *options);

/* Call after compiling that text, whatever came of it. */
void precompiled_finish(void);

/* Call if the job compiled only without one. None is used after that. */
void precompiled_disable(void);
