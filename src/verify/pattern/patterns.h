/* Detectors that need nothing but an output and its reference. */
#pragma once

#include "verify/pattern/evidence.h"

/* Right values in the wrong place. */
Clue misplaced_detect(const Evidence *evidence);

/* One ratio, offset or simple function takes the reference to the output. */
Clue scaled_detect(const Evidence *evidence);

/* Each row, or each line along another axis, has a ratio or an offset of its own. */
Clue scaled_detect_lines(const Evidence *evidence);

/* Errors of a size that rounding gives, and the compute type or tolerance that they fit. */
Clue rounding_detect_precision(const Evidence *evidence);

/* The output is as near as its format allows, and the tolerance still refuses it. */
Clue rounding_detect_impossible(const Evidence *evidence);

/* A failure by one unit in the last place, always the same way. */
Clue rounding_detect_truncation(const Evidence *evidence);

/* These two apply to a pass as well.
 * `start` is what the output held before the launch, or NULL. */
Finding *rounding_find_bias(const Comparison *output);
Finding *weak_find(const Comparison *output, const double *start);
