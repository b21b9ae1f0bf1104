/* hiplens's own kernels, which are in kernels/include/utility. They are compiled and cached as any
 * source is, but with no product fused into a sum, so that they compute what the host would. */
#pragma once

#include "device/device.h"

enum {
    UTILITY_THREADS = 256 /* in a block */
};

/* `file` is a name in that folder, and each of the NULL-terminated `entries` takes one struct. The
 * program is borrowed. Only the first call is slow, so call it before each use. */
const Program *utility_load(Device *device, const char *file, const char *const *entries,
                            Error **error);

/* A launch with `blocks` blocks. It borrows `argument`, the entry's struct of `size` bytes. */
Step utility_step(const Program *program, int entry, int64_t blocks, void *argument, size_t size);

/* Enough blocks for a kernel that visits `count` items in a grid-stride loop. */
int64_t utility_blocks(int64_t count);
