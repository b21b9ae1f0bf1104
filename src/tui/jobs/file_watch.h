/* Notices when files are saved. It watches their folders, because many editors save by writing
 * another file and renaming it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct FileWatch FileWatch;

FileWatch *file_watch_new(void);
void file_watch_free(FileWatch *watch);
int file_watch_descriptor(const FileWatch *watch);

/* Replaces the watched set with these absolute paths. */
void file_watch_set(FileWatch *watch, const GPtrArray *paths);

/* Adds one path to the watched set. */
void file_watch_add(FileWatch *watch, const char *path);

/* Why a path of the set is not watched, with the remedy; NULL if all are. */
const char *file_watch_refusal(const FileWatch *watch);

/* Records a change to `path`, as if it had just been saved. */
void file_watch_add_change(FileWatch *watch, const char *path);

/* Reads pending inotify events, without blocking. */
void file_watch_read(FileWatch *watch);

/* Milliseconds until file_watch_take will return paths, or -1 if no change is pending. */
int file_watch_timeout(const FileWatch *watch);

/* The interned paths that changed, or NULL. One save is often several writes, so paths are returned
 * only after a short quiet period. */
GPtrArray *file_watch_take(FileWatch *watch);
