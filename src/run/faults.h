/* What the trace saw, in words. */
#pragma once

#include "run/trace.h"

/* Adds a finding for each Event, causes before their effects. */
void faults_describe(const Trace *trace, const GPtrArray *events, GPtrArray *findings);
