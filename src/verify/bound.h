/* The error bound: how far an element may be from its reference.
 *
 * A config may give a tolerance. Otherwise the bound is derived, for each element, as
 *
 *     allowed = ulp(want) + (growth + noise) * magnitude
 *
 * The first term is the rounding of the result to the output's format. The magnitude scales the
 * rest: if each operation has relative error u, the result moves by about u times the magnitude.
 * For a sum it is much larger than the result when terms cancel. The reference supplies it, or
 * else it is estimated as |want| + rms(want).
 *
 * `growth` is the relative error of accumulating `terms` terms in the compute type. `noise`
 * allows for temporaries that are rounded to a narrow type. Noise is withdrawn if the errors
 * that needed it prove to be systematic (drift.h). Together they never exceed 1/8.
 *
 * A Bound holds what all elements of one output share, and bound_judge applies it to one
 * element. That also handles what the formula cannot: NaN, infinity, results past the format's
 * range, and flushed subnormals. hiplens-findings(7) gives the reasoning. The code for one element
 * is in kernels/include/utility/bound.h, which a device compiles too. */
#pragma once

#include "../kernels/include/utility/bound.h"
#include "config/resolve/problem.h"
#include "tensor/handle.h"

#include <math.h>
#include <string.h>

enum {
    DEFAULT_TERMS = 256
};

/* `want` is the whole reference, or NULL. */
Bound bound_new(const TensorSpec *output, const Format *compute, const TensorHandle *want,
                bool has_magnitudes);
