/* Opens a bundle as a file of saved results whose configs are the bundle's own. Nothing is run. */
#pragma once

#include "base/error.h"

typedef struct {
    char *folder;
    char *results;
    GString *notes; /* lines that the user should read; may be empty */
} OpenBundle;

/* Unpacks the bundle in a folder of its own under `place`, unless that was done before. A copy that
 * has been edited is left as it is, and another is made. It also puts the bundle's folders at the
 * front of search paths such as CPATH, so call it before any thread starts. */
OpenBundle *bundle_open(const char *path, const char *place, Error **error);
void open_bundle_free(OpenBundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenBundle, open_bundle_free)

/* A sentence on how to get back to the edits in that folder; NULL if there are none. */
char *bundle_describe_edits(const char *folder);
