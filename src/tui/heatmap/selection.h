/* The tensor, axes and cursor that the Map and Values views share. */
#pragma once

#include "tui/heatmap/mipmap.h"
#include "tui/model/state.h"
#include "tui/term/keys.h"

/* A snapshot, valid until the next result is delivered. */
typedef struct {
    const TensorSpec *spec;
    Comparison *comparison;           /* of a checked output, else NULL */
    const Intermediate *intermediate; /* of a workspace or an unchecked output, else NULL */
    const TensorHandle *values;       /* where there is no comparison */
    Mipmap mipmap;       /* `index` is the cursor; `layer` is the grades or the values */
    int64_t flat;        /* the cursor's flat index */
    int slice_axis;      /* -1 below rank 3 */
    int64_t jumps;       /* counts cursor jumps, so that a view knows when to recentre */
    int64_t gaps[SIDES]; /* between the stripes of the finding that is shown; 0 for no stripes */
} TensorSelection;

/* Returns false if the selected case has no result, or all of its tensors are empty. */
bool selection_get(const State *state, TensorSelection *selection);

static inline bool selection_is_input(const TensorSelection *selection)
{
    return selection->spec->role == ROLE_INPUT;
}

/* Whether this is an element of an intermediate that the kernel never wrote. */
static inline bool selection_is_unwritten(const TensorSelection *selection, int64_t flat)
{
    return selection->intermediate && intermediate_is_unwritten(selection->intermediate, flat);
}

/* Moves the cursor within the selected tensor. */
void selection_move(const TensorSelection *selection, int64_t flat);

/* Selects `tensor` (NULL for the first), and moves the cursor to `flat` unless that is negative.
 * Returns false if the result has no such tensor. */
bool selection_jump(const State *state, const char *tensor, int64_t flat);

/* As selection_jump, for a finding's element. Also turns the tensor to show the finding's region.
 */
bool selection_show_finding(const State *state, const Finding *finding);

/* Handles the commands of SCOPE_TENSOR, and returns false for others. */
bool selection_handle(State *state, Command command);

/* Converts a movement command to steps down and across, given the size of a page. Returns false for
 * other commands. */
bool selection_movement(Command command, const int64_t page[SIDES], int64_t steps[SIDES]);

/* Draws "c 130 x 257 f32" and, where needed, a line on how the tensor is sliced. Returns the pen,
 * for the caller to continue the first line. */
Pen selection_draw_title(const TensorSelection *selection, Rect *area, bool projects);

/* Describes the element under the cursor in one line. */
void selection_draw_element(const TensorSelection *selection, Pen pen);

void selection_close(void);
