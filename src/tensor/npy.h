/* NumPy's .npy format. */
#pragma once

#include "tensor/handle.h"
#include "tensor/stored_array.h"

enum {
    NPY_HEAD_BYTES = 1 << 17 /* the limit for a header, with all that comes before it */
};

/* Sets the array's format, layout and byte order from `head`, the start of a file of `size` bytes.
 * *start becomes the offset of the first element. */
bool npy_parse(StoredArray *array, GBytes *head, int64_t size, int64_t *start, Error **error);

/* Writes float64 in `layout`'s shape to a descriptor, which stays open. */
bool npy_fill(int descriptor, const Layout *layout, const TensorHandle *tensor, Error **error);

/* The same to a temporary file: a failure may leave part of it. */
bool npy_write(const char *path, const Layout *layout, const TensorHandle *tensor, Error **error);
