/* Guesses how a kernel is launched from how its body uses the thread and block indices. */
#pragma once

#include "import/scan.h"

typedef struct {
    int rank;      /* 1 or 2 */
    int edge;      /* threads along each axis of a block */
    char *grid[2]; /* expressions */
} Geometry;

/* `meanings` maps the names of the kernel's numbers to expressions; `output` names the tensor that
 * the grid should cover if the body does not say. `launched` is the block's first extent where the
 * file launches it, or 0. */
Geometry geometry_guess(const Scan *scan, const Declaration *kernel, GHashTable *meanings,
                        const char *output, int launched);
void geometry_clear(Geometry *geometry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Geometry, geometry_clear)
