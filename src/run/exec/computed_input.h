/* Input values that are computed each time they are read, and so take no memory. Each function
 * that makes a handle takes references to what it is given. */
#pragma once

#include "config/resolve/problem.h"
#include "tensor/handle.h"

/* Values whose size is below `least`, or above a `most` that is finite, count as zeros. */
typedef struct {
    double least;
    double most;
} KeptSizes;

/* Whether the tensor is large, and each value follows from its index without fail. */
bool computed_input_suits(const TensorSpec *spec);

/* What the tensor's generator gives. */
TensorHandle *computed_input_generated(const Problem *problem, const TensorSpec *spec);

/* NULL if it would change no value. */
TensorHandle *computed_input_zeroed(TensorHandle *values, KeptSizes kept);

/* As input_data_perturbed describes. */
TensorHandle *computed_input_perturbed(TensorHandle *values, const TensorSpec *spec, double factor);

/* The tensor whose generator gives these values, once those outside *kept are made zero; NULL if
 * they come from anywhere else. A device can then make them for itself. */
const TensorSpec *computed_input_origin(const TensorHandle *values, KeptSizes *kept);
