/* How a file launches one of its own kernels, with <<< >>> or hipLaunchKernelGGL. */
#pragma once

#include "import/scan.h"

/* Each text is tokens with one space between them, and each list is NULL-terminated. */
typedef struct {
    const Scan *scan;
    const Declaration *kernel;
    char *before;     /* the file up to the launch */
    char **templates; /* its template arguments */
    char **sizes;     /* the grid, the block and perhaps the bytes of shared memory */
    char **arguments;
} LaunchSite;

/* The first launch, or NULL. */
LaunchSite *launch_find(const Scan *scan, const Declaration *kernel);
void launch_free(LaunchSite *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LaunchSite, launch_free)

/* One of `sizes` as a config's expressions, an axis each; NULL unless all of it is understood.
 * `meanings` maps the kernel's parameters to expressions, and *varies is set if one is used. */
char **launch_extents(const LaunchSite *site, int size, GHashTable *meanings, bool *varies);
