#include "tui/jobs/file_watch.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    DEBOUNCE_US = 15000,
    /* A file that was just deleted or created is usually about to be written, so wait longer. */
    DEBOUNCE_GONE_US = 300000,
    FOLDER_GONE = IN_DELETE_SELF | IN_MOVE_SELF,
    GONE = IN_DELETE | IN_MOVED_FROM | FOLDER_GONE,
};

typedef struct {
    int folder; /* its watch descriptor */
    const char *name;
    const char *path;
} WatchedFile;

struct FileWatch {
    int descriptor;
    GArray *files;
    GPtrArray *changed;
    int64_t due;
    char *refusal;
};

FileWatch *file_watch_new(void)
{
    FileWatch *watch = g_new0(FileWatch, 1);
    watch->descriptor = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    watch->files = g_array_new(FALSE, FALSE, sizeof(WatchedFile));
    return watch;
}

void file_watch_free(FileWatch *watch)
{
    if (watch->descriptor >= 0)
        close(watch->descriptor);
    g_array_unref(watch->files);
    g_clear_pointer(&watch->changed, g_ptr_array_unref);
    g_free(watch->refusal);
    g_free(watch);
}

int file_watch_descriptor(const FileWatch *watch)
{
    return watch->descriptor;
}

static void refuse(FileWatch *watch, const char *folder, int code)
{
    if (watch->refusal)
        return;
    if (watch->descriptor < 0)
        watch->refusal = g_strdup("inotify has no instance to spare (raise "
                                  "fs.inotify.max_user_instances)");
    else if (code == ENOSPC)
        watch->refusal =
            g_strdup("inotify has no watch to spare (raise fs.inotify.max_user_watches)");
    else
        watch->refusal = g_strdup_printf("cannot watch %s (%s)", folder, g_strerror(code));
}

const char *file_watch_refusal(const FileWatch *watch)
{
    return watch->refusal;
}

/* If the folder does not exist, watches its parent for its creation. */
static void add(FileWatch *watch, const char *location, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(location);
    g_autofree char *name = g_path_get_basename(location);
    WatchedFile file = {
        .folder = inotify_add_watch(watch->descriptor, folder,
                                    IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | GONE),
        .name = g_intern_string(name),
        .path = g_intern_string(path),
    };
    if (file.folder < 0) {
        if (errno == ENOENT)
            add(watch, folder, path);
        else
            refuse(watch, folder, errno);
        return;
    }
    for (guint i = 0; i < watch->files->len; i++) {
        const WatchedFile *known = &g_array_index(watch->files, WatchedFile, i);
        if (known->path == file.path && known->name == file.name && known->folder == file.folder)
            return;
    }
    g_array_append_val(watch->files, file);
}

void file_watch_add(FileWatch *watch, const char *path)
{
    add(watch, path, path);
    /* Editors follow a symbolic link and save in the target's folder, so watch that too. */
    g_autofree char *target = realpath(path, NULL);
    if (target && !g_str_equal(target, path))
        add(watch, target, path);
}

static bool uses_folder(const GArray *files, int folder)
{
    for (guint i = 0; i < files->len; i++) {
        if (g_array_index(files, WatchedFile, i).folder == folder)
            return true;
    }
    return false;
}

void file_watch_set(FileWatch *watch, const GPtrArray *paths)
{
    g_autoptr(GArray) before = watch->files;
    watch->files = g_array_new(FALSE, FALSE, sizeof(WatchedFile));
    g_clear_pointer(&watch->refusal, g_free);
    for (guint i = 0; i < paths->len; i++)
        file_watch_add(watch, paths->pdata[i]);
    for (guint i = 0; i < before->len; i++) {
        int folder = g_array_index(before, WatchedFile, i).folder;
        if (!uses_folder(watch->files, folder))
            inotify_rm_watch(watch->descriptor, folder);
    }
}

static void add_change(FileWatch *watch, const char *path, int64_t debounce_us)
{
    if (!watch->changed)
        watch->changed = g_ptr_array_new();
    if (!g_ptr_array_find(watch->changed, path, NULL))
        g_ptr_array_add(watch->changed, (char *)path);
    watch->due = g_get_monotonic_time() + debounce_us;
}

void file_watch_add_change(FileWatch *watch, const char *path)
{
    add_change(watch, g_intern_string(path), DEBOUNCE_US);
}

static void handle_event(FileWatch *watch, const struct inotify_event *event)
{
    for (guint i = 0; i < watch->files->len; i++) {
        const WatchedFile *file = &g_array_index(watch->files, WatchedFile, i);
        bool named = event->len ? g_str_equal(file->name, event->name) : event->mask & FOLDER_GONE;
        if ((named && file->folder == event->wd) || event->mask & IN_Q_OVERFLOW)
            add_change(watch, file->path,
                       event->mask & (GONE | IN_CREATE) ? DEBOUNCE_GONE_US : DEBOUNCE_US);
    }
}

void file_watch_read(FileWatch *watch)
{
    alignas(struct inotify_event) char events[4096];
    for (ssize_t size; (size = read(watch->descriptor, events, sizeof events)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct inotify_event *event = (void *)(events + at);
            handle_event(watch, event);
            at += sizeof *event + event->len;
        }
    }
}

int file_watch_timeout(const FileWatch *watch)
{
    if (!watch->changed)
        return -1;
    int64_t left = watch->due - g_get_monotonic_time();
    return left > 0 ? left / 1000 + 1 : 0;
}

GPtrArray *file_watch_take(FileWatch *watch)
{
    return file_watch_timeout(watch) == 0 ? g_steal_pointer(&watch->changed) : NULL;
}
