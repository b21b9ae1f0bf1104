/* Expands a config's `cases` and `sweep` into axes, and numbers its cases along them. */
#pragma once

#include "config/load/config_internal.h"

/* Fills in the config's axes and its case count. */
bool sweep_load(Config *config, Error **error);

/* Which variant of an axis case number `index` takes. */
int sweep_pick(const Config *config, int64_t index, int axis);

/* The variant's label, with the values that `settings`, an array of Override, put in place of its
 * own. The caller frees it. */
char *sweep_label(const Config *config, const Variant *variant, const GArray *settings);

/* Whether `settings`, an array of Override, make case number `index` equal to an earlier case. */
bool sweep_is_repeat(Config *config, int64_t index, const GArray *settings);
