/* The tree keeps each case's last verdict. This module marks a verdict stale when its case is
 * edited, or when its config or a file that the run read is saved. */
#pragma once

#include "tui/jobs/file_watch.h"
#include "tui/model/tree.h"

/* Stores `summary` as the case's verdict, and adds the files that it depends on to `watch`. */
void staleness_track(FileWatch *watch, TreeNode *file, int64_t number, ResultSummary *summary);

/* Starts to track the verdicts under `node`, which were loaded from the results file at `path`.
 * Those whose files were written after it are stale at once. */
void staleness_track_saved(FileWatch *watch, TreeNode *node, const char *path);

/* Call after an edit. Marks the verdict stale if the case now differs from the one that ran. */
void staleness_check_edits(const EditBuffer *edits);

/* Marks stale the verdicts under `node` that depend on these interned paths. */
void staleness_files_changed(TreeNode *node, const GPtrArray *paths);
