/* The tree of folders and config files. A file is read when it is first needed, and keeps the
 * drafts and the last digests of its cases. Cases are numbered through all its documents. */
#pragma once

#include "config/catalog.h"
#include "tui/digest.h"
#include "tui/draft.h"

struct Node {
    Node *parent;
    char *name;
    GPtrArray *children; /* NULL for a file */
    bool expanded;
    int64_t verdicts[VERDICT_COUNT]; /* of the cases under it that have run */

    /* Of a file. */
    char *path;
    char *label;
    bool shipped;
    bool loaded;
    bool live;           /* it has run, so an edit runs it again */
    GPtrArray *configs;  /* as last read without error, or NULL */
    Error *error;        /* why it cannot be read now */
    bool unresolved;     /* its first case has an error */
    int64_t case_count;  /* 0 while it has an error */
    GPtrArray *drafts;   /* or NULL */
    GHashTable *digests; /* by case number, or NULL */
    GPtrArray *words;    /* what a search reads, for the first of its cases; or NULL */
};

Node *node_new_tree(const GPtrArray *catalog);
void node_free(Node *node);

/* Adds a file at the top of the tree. */
Node *node_add_file(Node *root, const CatalogEntry *entry);

/* Appends the files at and under `node`, in order. */
void node_list_files(Node *node, GPtrArray *files);

/* Reads a file unless it has been read. */
void node_load(Node *file);

/* Reads it again, and moves its drafts onto the new cases. */
void node_reload(Node *file);

/* Whether `path` is the file or one that it extends. */
bool node_reads(const Node *file, const char *path);
void node_list_paths(const Node *file, GPtrArray *paths);

/* With the user's edits, if it has any. */
Case *node_case(const Node *file, int64_t number);
Draft *node_find_draft(const Node *file, int64_t number);
Draft *node_draft(Node *file, int64_t number);

/* The number of the case with this id, or -1. */
int64_t node_find_case(const Node *file, const char *id);

/* A case's id without the part that the file's name already says. */
const char *node_case_name(const Node *file, const Case *selected);

Digest *node_digest(const Node *file, int64_t number);
void node_set_digest(Node *file, int64_t number, Digest *digest);
void node_forget_digests(Node *node);

/* The verdict that stands for all that has run under `node`; VERDICT_COUNT if nothing has. */
Verdict node_verdict(const Node *node);
