/* Even samples of a tensor's elements. The samples of a large tensor are all drawn from one of
 * SAMPLE_LIMIT elements, so that one trip to a device serves them all. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SAMPLE_LIMIT = 8192
};

/* One element from part `index` of `count` equal parts. */
int64_t sample_flat(int64_t elements, int64_t index, int64_t count);

/* All `count` of them, in rising order. The caller frees it. */
int64_t *sample_flats(int64_t elements, int64_t count);

/* Whether the samples of a tensor of this size are drawn from one. */
bool sample_is_shared(int64_t elements);
