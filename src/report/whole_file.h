/* Writes a file that appears complete or not at all, and that replaces only one of its own kind. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *noun;                 /* "a bundle" */
    bool (*is_one)(const char *path); /* NULL if any regular file is */
} FileKind;

/* Fails if the file could not be written, or if it exists and is neither empty nor of this kind. */
bool whole_file_check(const char *path, const FileKind *kind, Error **error);

/* `fill` writes the contents to a descriptor, which it leaves open. */
bool whole_file_write(const char *path, const FileKind *kind,
                      bool (*fill)(int descriptor, void *context, Error **error), void *context,
                      Error **error);
