/* Tells a wrong kernel from an ill-conditioned case. An audit chooses sizes and values that nobody
 * has checked the bound against. Where rounding the inputs would move the right answer as far as
 * the kernel is from it, no kernel could be expected to do better. */
#pragma once

#include "run/runner.h"

typedef struct {
    /* Whether a kernel may round an input's value, once scaled, to the input's format again. */
    bool rounds_inputs;
    /* A passing result whose outputs give the scale of errors that are only rounding, or NULL. */
    const Result *scale;
    /* Errors up to this share of the largest output are accepted too. */
    double slack;
} Conditions;

/* Why the wrong values of `result` are no evidence, or NULL if they are. The reference is run
 * again on perturbed inputs, by the runner that gave the result. */
const char *conditioning_excuse(Runner *runner, const Result *result, Conditions conditions);
