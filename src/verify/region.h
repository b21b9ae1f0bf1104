/* Where a set of elements lies in its tensor, in words. */
#pragma once

#include "verify/axis_names.h"

/* Indices along one axis of a tensor. */
typedef struct {
    int axis;
    int64_t extent; /* of the axis; 0 if there is no range */
    int64_t first;
    int64_t last;
    int64_t period; /* with which the indices repeat, or 0 */
} AxisRange;

typedef struct {
    enum {
        REGION_SCATTERED,
        REGION_EVERYWHERE,
        REGION_BOUNDED,
        REGION_PERIODIC,
    } kind;
    char text[512]; /* completes "they are ...", as "in column 256" does */
    int64_t count;
    int64_t first_flat;
    double coverage; /* the share of the tensor that the text takes in */
    bool is_union;   /* of slices along several axes, so `range` does not bound it */
    AxisRange range; /* along the axis that confines the elements most, if any one does */

    /* For a picture of it: the axes that the text names, as bits; and along each that has a period,
     * the longest run of indices without an element. A period of the flat index names no axis. */
    unsigned axes;
    int64_t gaps[RANK_LIMIT];
    int64_t flat_gap;
} Region;

/* Of the elements whose byte in `marks` is from `least` to `most`. */
Region region_of(const TensorSpec *spec, const uint8_t *marks, int least, int most);

/* The indices along one axis whose byte in `hit` is 1: "columns 2 to 3 of a". */
ShortString region_index_text(const TensorSpec *spec, int axis, const uint8_t *hit);

/* How many of `count` marks are from `least` to `most`. */
int64_t region_count(const uint8_t *marks, int64_t count, int least, int most);
