/* The folder that a bundle is unpacked in, where its paths have been redirected. Every file has the
 * manifest's time until someone edits it. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* Makes `folder` from a bundle, whole or not at all. It succeeds too if another process does so
 * first. */
bool bundle_folder_make(const char *bundle, const char *folder, Error **error);

json_t *bundle_folder_manifest(const char *folder, Error **error);

/* The name of a file that has been edited or removed, or NULL. The caller frees it. */
char *bundle_folder_edited(const char *folder);
