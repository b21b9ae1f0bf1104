/* Grades an output on the device that holds it. */
#pragma once

#include "verify/comparison.h"

/* A second launch, and the poison that each of the two started from. An element that kept both is
 * unwritten. */
typedef struct {
    const TensorHandle *second;
    uint64_t poisons[2];
} Relaunch;

/* Returns the grades, which stay on the device, and sets *tally. NULL if the tensors are not all on
 * one device, or if it fails. `relaunch` may be NULL. */
TensorHandle *remote_grading_run(const Comparison *comparison, const Relaunch *relaunch,
                                 Tally *tally);

/* Counts the elements of each grade, in a second row if they are below their reference. False
 * unless the device still has all that this takes. It waits as a query does. */
bool remote_grading_count(const Comparison *comparison, int64_t counts[2][GRADE_COUNT]);
