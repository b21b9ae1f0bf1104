/* Makes a comparison: grades every element of an output, and measures the drift and the power of
 * one that passes. */
#pragma once

#include "verify/remote_grading.h"

/* `relaunch` may be NULL. It runs on a device if the tensors are there. If any read misses, every
 * element counts as wrong. */
Comparison *grading_compare(Problem *problem, const TensorSpec *output, TensorHandle *got,
                            const Expected *expected, const Relaunch *relaunch);

/* Sets a byte for each element: `mark` if it is unwritten, and else 0. */
void grading_mark_unwritten(const TensorHandle *first, const Relaunch *relaunch, uint8_t mark,
                            uint8_t *marks);

/* The same values, none of them unwritten, under another bound. */
Comparison *grading_regrade(const Comparison *comparison, Tolerance tolerance,
                            const Format *compute);
