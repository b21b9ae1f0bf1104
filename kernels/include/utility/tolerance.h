/* How a config says what an output's elements are allowed. */
#pragma once

#include "portable.h"

typedef enum {
    TOLERANCE_DERIVED,
    TOLERANCE_EXACT,
    TOLERANCE_GIVEN, /* atol + rtol |want| */
    TOLERANCE_STEPS, /* that many representable values from the rounded reference */
} ToleranceKind;

typedef struct {
    ToleranceKind kind;
    double rtol;
    double atol;
    int64_t steps;
} Tolerance;
