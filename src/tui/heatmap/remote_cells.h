/* Reduces a box of a tensor's elements to cells, on the device that holds it. */
#pragma once

#include "tensor/handle.h"

typedef struct {
    const Layout *layout;
    const int64_t *low, *high;  /* the indices along each axis */
    int64_t shifts[RANK_LIMIT]; /* 2^shift of them share a cell, */
    int64_t steps[RANK_LIMIT];  /* and the next cell is this much further on */
    int64_t cells;
} CellBox;

/* Gives each cell its value of largest magnitude; false if the device cannot. It waits as a query
 * does. */
bool remote_cells_reduce(const TensorHandle *tensor, const CellBox *box, float *values);
