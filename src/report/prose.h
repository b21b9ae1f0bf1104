/* Results for people to read. The text is safe to send to a terminal. */
#pragma once

#include "run/result.h"

/* A line for a pass; for anything else, the evidence and the command that reproduces it. */
char *prose_result(const Result *result, bool colour);

/* The first line alone. */
char *prose_headline(const Result *result, bool colour);

/* "12 cases: 11 pass, 1 fail" */
char *prose_totals(const int64_t counts[VERDICT_COUNT]);
