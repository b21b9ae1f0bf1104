/* Where hiplens's own files are. Those beside the running program (a build tree, or an install
 * that was moved) come before the configured ones. Every result is the caller's. */
#pragma once

#include <stdint.h>

/* A file or folder that is installed with hiplens: "kernels/include", "configs". */
char *paths_data(const char *name);

/* A helper program. */
char *paths_helper(const char *name);

/* The advice after a failure to use one of those files; `mode` is what access(2) would need. If the
 * file is there, the cause is a limit, and not the install. The text is static. */
const char *paths_remedy(const char *path, int mode);

/* The Python that reads Triton kernels, as a path or as a name to look for on PATH. */
char *paths_python(void);

/* The root of the man pages, for MANPATH. */
char *paths_manual(void);

/* A folder in the user's cache; it is made if it is missing. */
char *paths_cache(const char *name);

/* A file or folder among what hiplens keeps for the user, which is not made. `name` may be NULL. */
char *paths_state(const char *name);

/* `path` with a leading ~/ replaced by the user's home folder. */
char *paths_expand_home(const char *path);

/* The absolute form of `path`, which is relative to `folder` (NULL for the current folder).
 * Symbolic links among its folders are resolved, so that two spellings of one path compare equal.
 * The file's own name is kept even if it is a link. */
char *paths_absolute(const char *path, const char *folder);

/* `path` as a user would type it: relative to the current folder when it is inside it. */
char *paths_display(const char *path);

/* Removes a folder and all that it holds, as far as it can. It follows no link. */
void paths_remove_tree(const char *folder);

/* When a file was last written or replaced, on g_get_real_time's clock; -1 if it is missing. */
int64_t paths_change_time(const char *path);
