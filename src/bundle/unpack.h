/* Takes a bundle's files out of the tar file, trusting nothing in it. */
#pragma once

#include "base/error.h"

/* Whether the file is a tar file, perhaps compressed or cut short, by its name or its first bytes.
 */
bool unpack_is_archive(const char *path);

/* Whether it is an archive whose first entry is a manifest. */
bool unpack_starts_as_bundle(const char *path);

/* Whether a name stays inside the folder that it is relative to. */
bool unpack_is_inside(const char *name);

/* Writes the entries under `folder`, which must be empty. Only regular files and folders with such
 * names are taken, and only up to the limits of format.h. On failure some may have been written. */
bool unpack_archive(const char *path, const char *folder, Error **error);
