/* Where hiplens's own files are. Those beside the running program (a build tree, or an install
 * that was moved) come before the configured ones. Every result is the caller's. */
#pragma once

#include <stdint.h>

/* A shipped file or folder: "kernels/include", "configs". */
char *paths_data(const char *name);

/* A helper program. */
char *paths_helper(const char *name);

/* The root of the man pages, for MANPATH. */
char *paths_manual(void);

/* A folder in the user's cache; it is made if it is missing. */
char *paths_cache(const char *name);

/* `path` as a user would type it: relative to the current folder when it is inside it. */
char *paths_display(const char *path);

/* When a file was last written or replaced, on g_get_real_time's clock; -1 if it is missing. */
int64_t paths_change_time(const char *path);
