/* The tree of folders and config files. A file is read when it is first needed, and then holds the
 * edit buffers and the latest result summaries of its cases. A file's cases are numbered from 0
 * across all its YAML documents. */
#pragma once

#include "config/load/catalog.h"
#include "tui/model/edit_buffer.h"
#include "tui/model/result_summary.h"

struct TreeNode {
    TreeNode *parent;
    char *name;
    GPtrArray *children; /* NULL for a file */
    bool expanded;
    int64_t verdicts[VERDICT_COUNT]; /* counts of the cases under this node */
    int64_t stale;                   /* how many of those verdicts are stale */

    /* The rest is for files only. */
    char *path;
    char *label;
    const char *device; /* interned: where its saved results ran, or NULL */
    bool shipped;
    bool loaded;
    uint64_t change_hash;    /* of the change times of the files it was read from */
    bool live;               /* it has run, so an edit runs it again */
    GPtrArray *configs;      /* as last read without error, or NULL */
    Error *error;            /* why it cannot be read now */
    bool unresolved;         /* its first case has an error */
    int64_t case_count;      /* 0 while it has an error */
    GPtrArray *edit_buffers; /* or NULL */
    GHashTable *summaries;   /* by case number, or NULL */
    GPtrArray *words;        /* search text of each case indexed so far; or NULL */
};

TreeNode *tree_new(const GPtrArray *catalog);
void tree_free(TreeNode *node);

/* Adds a file at the top of the tree. */
TreeNode *tree_add_file(TreeNode *root, const CatalogEntry *entry);

/* Appends the files at and under `node`, in order. */
void tree_list_files(TreeNode *node, GPtrArray *files);

/* Reads a file, unless it is already loaded. */
void tree_load(TreeNode *file);

/* Reads a file again, and moves its edit buffers onto the new cases. */
void tree_reload(TreeNode *file);

/* Whether the file, or a config that it extends, has changed since it was read. */
bool tree_has_changed(const TreeNode *file);

/* Reloads the file if it has changed. Returns true if it did. */
bool tree_refresh(TreeNode *file);

/* Whether `path` is the file or one that it extends. */
bool tree_reads(const TreeNode *file, const char *path);
void tree_list_paths(const TreeNode *file, GPtrArray *paths);

/* A new reference to the case, with the user's edits if there are any. */
Case *tree_case(const TreeNode *file, int64_t number);
EditBuffer *tree_find_edit_buffer(const TreeNode *file, int64_t number);
EditBuffer *tree_edit_buffer(TreeNode *file, int64_t number);

/* The number of the case with this id, or -1. */
int64_t tree_find_case(const TreeNode *file, const char *id);

/* A case's id, without the config's name if the file holds only that config. */
const char *tree_case_name(const TreeNode *file, const Case *selected);

ResultSummary *tree_summary(const TreeNode *file, int64_t number);
void tree_set_summary(TreeNode *file, int64_t number, ResultSummary *summary);
void tree_clear_summaries(TreeNode *node);

/* Marks a case's verdict stale. The verdict is kept, so that a failure can still be run again. */
void tree_mark_stale(TreeNode *file, int64_t number);

/* The most severe verdict under `node`, or VERDICT_COUNT if nothing has run. */
Verdict tree_verdict(const TreeNode *node);
