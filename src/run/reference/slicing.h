/* How a reference kernel's doubles are made to fit: the slices that it runs on, and where its
 * answer is kept. */
#pragma once

#include "../kernels/include/utility/queries.h"
#include "config/resolve/problem.h"
#include "device/device.h"

typedef enum {
    ANSWER_ON_HOST,
    ANSWER_ON_DEVICE, /* that of each large output; the others go to the host */
    ANSWER_IN_PARTS,  /* the same, but each part is computed when it is needed, and not kept */
} AnswerPlace;

/* A range of indices for each of a problem's SliceSizes. */
typedef struct {
    int64_t first[SLICE_LIMIT];
    int64_t length[SLICE_LIMIT];
} Slice;

typedef struct Slicing {
    AnswerPlace place;
    Problem *sliced;              /* with its slices listed; NULL if it runs whole */
    int64_t lengths[SLICE_LIMIT]; /* of a slice; the last along each size may be shorter */
    int64_t spare_elements;       /* the doubles in a part, or in a scratch buffer */
} Slicing;

/* Fails if the reference does not fit and cannot be sliced. HIPLENS_REFERENCE_MEMORY sets the bytes
 * that it may take, which are otherwise all that the case's own tensors leave. */
bool slicing_plan(Device *device, const Problem *problem, Slicing *slicing, Error **error);
void slicing_clear(Slicing *slicing);

Slice slicing_first(const Slicing *slicing);

/* False after the last. */
bool slicing_next(const Slicing *slicing, Slice *slice);

/* The elements of one tensor that are in a slice. */
typedef struct {
    int64_t elements;
    int64_t first, end; /* they lie in this flat range, and fill it if they are together */
    Cuts cuts;
} SliceBox;

SliceBox slicing_box(const Slicing *slicing, const Slice *slice, const Problem *problem, int spec);

static inline bool slicing_box_is_together(const SliceBox *box)
{
    return box->end - box->first == box->elements;
}

/* How many elements each part of an output has. */
int64_t slicing_part_elements(const Slicing *slicing, const Problem *problem, int spec);

/* Whether the reference is given the tensor. An unchecked output is a workspace that it may be. */
static inline bool slicing_is_passed(const TensorSpec *spec)
{
    return spec->role != ROLE_WORKSPACE || spec->of_reference || spec->unchecked;
}
