/* Where hiplens's own files are. Those beside the running program (a build tree, or an install
 * that was moved) come before the configured ones. Every result is the caller's. */
#pragma once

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
