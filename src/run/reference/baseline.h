/* Another of a problem's kernels, as its reference. */
#pragma once

#include "run/exec/harness.h"

typedef struct {
    Problem *problem; /* the same case, with the baseline as its kernel */
    Harness *harness;
} Baseline;

/* Adds the files that it reads to `files`, which may be NULL. */
Baseline *baseline_new(Device *device, const Problem *problem, GPtrArray *files, Error **error);
void baseline_free(Baseline *baseline);

/* Adds to a key all that its answer depends on, but for the inputs' values. */
void baseline_describe(const Baseline *baseline, GString *key);

/* Launches it, and sets `want` in the Expected of each output to what it wrote. */
bool baseline_compute(Baseline *baseline, const GArray *values, GArray *outputs, Error **error);
