/* What watches recorded, as JSON and as tables. */
#pragma once

#include "run/watch/recording.h"

#include <jansson.h>

/* Adds the key `watches` to a result's record, and the tables to its `details`. Values that can be
 * the operand `matrix` (one of fragment_names, or NULL) are also given as matrices. Text needs no
 * values, which take much memory as JSON. */
void watch_report_add(json_t *record, const Recording *recording, const char *matrix,
                      bool with_values);
