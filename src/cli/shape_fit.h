/* Sets a case's sizes from the shapes of arrays that are given as its inputs. */
#pragma once

#include "config/load/case.h"

#include <jansson.h>

/* `shapes` maps tensors' names to lists of extents. An extent that differs from the case's changes
 * the param that it equals, unless the settings have that param. What cannot be fitted is left for
 * the run to report. */
Case *shape_fit(Case *selected, json_t *shapes);
