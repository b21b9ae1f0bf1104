/* Advice that a kernel's instructions give by themselves: narrow accesses, IEEE divisions, and f64
 * arithmetic that no tensor asks for. */
#pragma once

#include "config/resolve/problem.h"
#include "device/kernel_profile.h"

typedef struct {
    const char *kind;
    SourceLocation location; /* of the busiest such instruction */
    char *message;
} CodeAdvice;

/* An array of CodeAdvice, whose messages are the caller's. */
GArray *code_advice_find(const KernelProfile *kernel, const Counts *totals, const Problem *problem,
                         bool is_compute_bound);
