/* The part of this machine's file tree that goes into a bundle. Every key is an absolute path whose
 * folders are real. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    HELD_PLAIN,   /* code or data */
    HELD_CONFIG,  /* also a response file that a config's flags name */
    HELD_OPTIONS, /* a project's compilation database or response file */
} HeldRole;

typedef struct {
    HeldRole role;
    char *text; /* to store in place of the file's own bytes, or NULL */
} HeldFile;

typedef struct {
    GTree *files;   /* of HeldFile */
    GTree *folders; /* a set */
    GTree *links;   /* to their real targets */
} Contents;

Contents contents_new(void);
void contents_clear(Contents *contents);

/* Adds a file or a folder, with every folder and link on the way to it. A relative path starts at
 * `folder`, or at the current one if that is NULL. Returns NULL unless it is a regular file. */
HeldFile *contents_add(Contents *contents, const char *path, const char *folder);

/* Whether the path leads to something that is held. If it does, its way there is added. */
bool contents_reach(Contents *contents, const char *path, const char *folder);
