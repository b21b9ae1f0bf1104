/* A typed view of memory that someone else owns. Values go in and out in flat order. */
#pragma once

#include "tensor/format.h"
#include "tensor/layout.h"

typedef struct {
    const Format *format;
    Layout layout;
    void *data;
} Tensor;

/* `count` elements from flat index `first`, on the calling thread. */
void tensor_read(const Tensor *tensor, int64_t first, int64_t count, double *values);
void tensor_read_codes(const Tensor *tensor, int64_t first, int64_t count, uint64_t *codes);
void tensor_write(const Tensor *tensor, int64_t first, int64_t count, const double *values);

/* Whether several threads are worth starting, and would never share a byte if each wrote ranges
 * that start at multiples of 8. */
bool tensor_writes_in_parallel(const Tensor *tensor);

/* Every element, on all cores. Writing leaves the padding as it is; where elements overlap, the
 * last in flat order stays. */
void tensor_read_all(const Tensor *tensor, double *values);
void tensor_write_all(const Tensor *tensor, const double *values);
void tensor_fill(const Tensor *tensor, uint64_t code);
