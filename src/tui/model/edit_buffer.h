/* One case with the user's edits, and its undo and redo stacks. */
#pragma once

#include "config/load/case.h"

typedef struct TreeNode TreeNode;

typedef struct {
    TreeNode *file;
    int64_t number; /* among the file's cases */
    Case *selected;
    Case *saved; /* as last saved; quitting loses any difference from it */
    GPtrArray *undo;
    GPtrArray *redo;
} EditBuffer;

/* Takes ownership of `selected`. */
EditBuffer *edit_buffer_new(TreeNode *file, int64_t number, Case *selected);
void edit_buffer_free(EditBuffer *edits);

/* Replaces the case with `selected`, as one undo step. */
void edit_buffer_change(EditBuffer *edits, Case *selected);

/* Undoes (-1) or redoes (1) one step. Returns false if that stack is empty. */
bool edit_buffer_step(EditBuffer *edits, int direction);

/* Moves the settings onto `base`, after the config was read again. */
void edit_buffer_rebase(EditBuffer *edits, int64_t number, const Case *base);

/* Records that the current settings need no saving. */
void edit_buffer_mark_saved(EditBuffer *edits);
bool edit_buffer_is_unsaved(const EditBuffer *edits);

/* Whether two cases have the same settings, in any order. */
bool edit_buffer_same_settings(const Case *a, const Case *b);

/* Whether two cases have the same settings and the same kernel. */
bool edit_buffer_same_case(const Case *a, const Case *b);

/* A new case: `base`'s config and index, with `edited`'s settings and kernel. */
Case *edit_buffer_copy_edits(const Case *edited, const Case *base);
