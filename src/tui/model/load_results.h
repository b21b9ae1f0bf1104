/* Loads the verdicts of a results file into the tree, so that the user can step through the
 * failures of a CI run. */
#pragma once

#include "tui/model/tree.h"

typedef struct {
    int64_t results;
    int64_t bad;
    int64_t unmatched; /* results whose config or case no longer exists */
    TreeNode *file;    /* holds the first case that did not pass; or NULL */
    int64_t number;
    const char *device_note; /* if a device that they ran on is not here */
} LoadedResults;

/* Adds any config that the tree lacks. A case gets the settings, the kernel and the device that
 * it was run with. */
bool load_results(TreeNode *root, const char *path, LoadedResults *loaded, Error **error);

/* `notes` are more lines to show, or NULL. */
void load_results_show_status(const LoadedResults *loaded, const char *notes);
