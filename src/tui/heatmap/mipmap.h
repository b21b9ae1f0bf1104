/* A 2-D view of a tensor, reduced to cells of 2^n elements in each direction. A cell holds its
 * element of largest magnitude, with NaN highest, so one wrong element is never averaged away.
 *
 * Small cells are read straight from the tensor. Larger ones are reduced from a cached level: a
 * coarser copy of the whole view, built once, and in the background if it is large. The cost of a
 * frame therefore does not depend on the tensor's size.
 *
 * A device that holds the tensor builds the levels, each of only the cells in and around the view.
 */
#pragma once

#include "run/result.h"

/* What is plotted: a function that gives one number for each element. */
typedef struct Layer Layer;
struct Layer {
    void (*read)(const Layer *layer, int64_t first, int count, float *values);
    const void *data; /* owned by the result; `read`, `data` and `variant` are the cache key */
    const TensorHandle *remote; /* the same numbers on a device, or NULL */
    const Trace *trace;
    int variant;
    GArray *kept; /* `data`, if the result does not own it; the cache then keeps a reference */
};

Layer mipmap_layer_of_grades(const Comparison *comparison);
Layer mipmap_layer_of_tensor(const TensorHandle *tensor);

/* Its values, with PALETTE_UNWRITTEN_BITS for an element that was never written. */
Layer mipmap_layer_of_intermediate(const Intermediate *intermediate);

enum {
    DOWN,
    ACROSS,
    SIDES,
};

typedef struct {
    Result *result;
    Layer layer;
    Layout layout;
    int axes[SIDES]; /* the tensor axes shown; -1 where the rank is too low */
    bool project;    /* reduce over the other axes, instead of slicing them at `index` */
    int64_t index[RANK_LIMIT];
} Mipmap;

/* A rectangle of cells, inside the 2-D view. A cell is 2^shift elements on each side. */
typedef struct {
    int shift[SIDES];
    int64_t first[SIDES];
    int64_t count[SIDES];
} Cells;

int64_t mipmap_extent(const Mipmap *mipmap, int side);

/* How many elements are projected onto each row and column position; 1 for a slice. */
int64_t mipmap_depth(const Mipmap *mipmap);

/* Fills `values` row by row. While the level is still being built, it samples one element for each
 * cell and returns false. If the samples would have to come from a device, it counts a miss
 * instead. */
bool mipmap_read(const Mipmap *mipmap, const Cells *cells, float *values);

/* The flat index of the largest-magnitude element in the first of `cells`. */
int64_t mipmap_worst(const Mipmap *mipmap, const Cells *cells);

/* Drops the cached levels, which releases their references to results. */
void mipmap_clear_cache(void);
