/* A YAML tree that remembers where each part was written. Nodes are immutable and live in an
 * arena; a changed tree shares what did not change. */
#pragma once

#include "base/error.h"
#include "config/yaml/arena.h"

typedef enum {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
} NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    int count;
    const char *text;   /* of a scalar */
    const Node **keys;  /* of a map */
    const Node **items; /* of a list, or a map's values */
    SourceLocation location;
    const char *setting; /* KEY=VALUE, if a setting wrote it and not a file */
    int start;           /* its span in the file's text, in characters */
    int end;
    bool quoted;
    bool flow;   /* in brackets or braces */
    bool alias;  /* its span holds *name */
    bool merged; /* a key that << brought */
    bool dotted; /* a map that stands for one part of a key such as kernel.source */
};

/* Absent, empty, ~ or null. */
bool node_is_null(const Node *node);
bool node_is_map(const Node *node);
bool node_is_list(const Node *node);
bool node_is_word(const Node *node, const char *word); /* in any letter case */

/* The position of a map's key, or -1. `map` may be anything, or NULL. */
int node_find(const Node *map, const char *key);

/* Its value; NULL if that is absent or null. */
const Node *node_get(const Node *map, const char *key);

/* 0 for NULL and for a scalar. */
int node_count(const Node *node);

/* The items of a list; a lone scalar counts as a list of one. NULL past the end. */
const Node *node_item(const Node *node, int index);

/* A map's keys, NULL-terminated, in an array that the caller frees with g_free. */
const char **node_keys(const Node *map);

/* A new node copies its location from `origin`, which may be NULL. */
Node *node_new(Arena *arena, NodeKind kind, const Node *origin);
Node *node_scalar(Arena *arena, const char *text, const Node *origin);

/* A copy whose keys and items may be changed, with room to append `spare` more. */
Node *node_copy(Arena *arena, const Node *node, int spare);

/* A copy of `map`, or a new map if it is none, in which `key` has `value`. */
Node *node_with(Arena *arena, const Node *map, const char *key, const Node *value);

/* YAML on one line that reads back as the same tree. `in_flow`: it will stand inside brackets. */
char *node_text(const Node *node, bool in_flow);

/* Gives an error that has no location the position `offset` bytes into the node. If the node came
 * from a setting, the error names that setting instead. */
bool node_blame(const Node *node, int offset, Error **error);
bool node_is_blamed(const Error *error);

/* For settings that nobody typed: the error's message, with "m=0: " in place of "--set m=0: ". */
const char *node_bare_message(const Error *error);

#define node_fail(node, error, ...)                                                                \
    (error_set(error, NO_LOCATION, __VA_ARGS__), node_blame(node, 0, error), false)

/* For a key that is not one of `known`: "unknown WHAT 'key'", with a suggestion. */
bool node_fail_unknown(const Node *node, const char *what, const char *word,
                       const char *const *known, Error **error);

/* The folder that paths in the node are relative to, and such a path made absolute. */
char *node_folder(const Node *node);
char *node_path(const Node *node, const char *path);
