/* The answer of a reference kernel, kept where its slicing says. */
#pragma once

#include "run/reference/reference_launch.h"

/* Fills in an array of Expected. `alive` is an atomic reference-counted box. An answer in parts
 * keeps a reference to it, and uses what `launch` points to, but for the values, while it is true.
 */
bool kernel_answer_compute(const ReferenceLaunch *launch, bool *alive, GArray *outputs,
                           Error **error);
