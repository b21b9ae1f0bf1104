/* A failure's trace: runs it where the other findings leave the cause open, and merges the
 * findings that one fault accounts for. */
#pragma once

#include "diagnose/smaller_case.h"

/* Traces `smaller`, or the case itself if that is NULL. The hypotheses are sorted, and stay so. The
 * worker may not survive. */
void failure_trace_try(DiagnosisContext *diagnosis, const SmallerCase *smaller, GArray *hypotheses);

/* Of sorted hypotheses that start with a trace's, puts the likeliest cause first. */
void failure_trace_lead(const Result *result, GArray *hypotheses);
