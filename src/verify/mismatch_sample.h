/* An even sample of an output's wrong elements, and of its right ones. Detectors work on it, so
 * that their cost hardly grows with the output. */
#pragma once

#include "verify/comparison.h"

enum {
    WRONG_SAMPLES = 1024,
    RIGHT_SAMPLES = 256,
    MAX_SCANNED = 1 << 22, /* the most elements whose values a detector should read */
};

typedef struct {
    const Comparison *output; /* borrowed */
    const char *name;
    Layout shape;    /* packed, so that a stride is a distance in flat order */
    int64_t written; /* the mismatches that the kernel wrote, which `wrong` is a sample of */
    Element wrong[WRONG_SAMPLES];
    int wrong_count;
    Element right[RIGHT_SAMPLES];
    int right_count;
} MismatchSample;

/* The caller frees it with g_free. */
MismatchSample *mismatch_sample_new(const Comparison *output);

/* Whether `got` would pass as element `flat` of `expected`, or of the reference if that is NULL. */
bool mismatch_sample_fits(const MismatchSample *sample, double got, const Expected *expected,
                          int64_t flat);

/* Whether the wrong sample has finite values that differ. Too many faults would give a constant. */
bool mismatch_sample_varies(const MismatchSample *sample);
