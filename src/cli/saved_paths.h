/* PATHs that are bundles, or files of saved results. A bundle is unpacked, and then stands for the
 * results that it holds. */
#pragma once

#include "cli/options.h"

bool saved_paths_is_results(const char *path);

/* Replaces each bundle among the paths. If `runs`, the command runs cases, and takes the options of
 * their saved run where it was given none. The explorer's copies are not kept in the cache, since
 * they are there to be edited. */
bool saved_paths_open(Options *options, bool runs, bool explores, Error **error);
