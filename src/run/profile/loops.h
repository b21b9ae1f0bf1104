/* The loops of a kernel's machine code, found from its control flow graph. */
#pragma once

#include "base/text.h"
#include "device/kernel_profile.h"

typedef struct {
    int first; /* indices into the listing; code between them may be outside the loop */
    int last;
    int depth;               /* 0 for an outermost loop */
    SourceLocation location; /* of the test that ends it, which is usually the line of the `for` */
    int64_t iterations;      /* summed over the waves; 0 if it never ran */
    Counts counts;           /* with those of its inner loops */
} ProfileLoop;

/* An array of ProfileLoop, by their first instruction, outer ones first. */
GArray *loops_find(const KernelProfile *kernel);

/* What one iteration runs on average: "16 matrix, 40 VALU (32 accumulator moves), 3 waits". */
char *loops_summary(const ProfileLoop *loop);
