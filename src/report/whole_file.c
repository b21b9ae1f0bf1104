#include "report/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_write(const char *path, Error **error)
{
    return error_set(error, NO_LOCATION, "cannot write %s: %s", path, g_strerror(errno));
}

/* A link is written through, and not replaced. */
static char *destination_of(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_strdup(real ? real : path);
}

bool whole_file_check(const char *path, const FileKind *kind, Error **error)
{
    struct stat status;
    if (stat(path, &status) == 0 &&
        !(S_ISREG(status.st_mode) &&
          (status.st_size == 0 || !kind->is_one || kind->is_one(path)))) {
        error_set(error, NO_LOCATION, "%s exists, and is not %s", path, kind->noun);
        return error_advise(error, "give the name of a new file");
    }
    g_autofree char *destination = destination_of(path);
    g_autofree char *folder = g_path_get_dirname(destination);
    return access(folder, W_OK | X_OK) == 0 || fail_to_write(path, error);
}

static const char *_Atomic open_draft;

static void remove_draft_and_end(int number)
{
    if (open_draft)
        unlink(open_draft);
    raise(number);
}

/* A signal that would end the process first removes this draft, unless it is NULL. */
static void guard(const char *draft)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    const struct sigaction removal = {.sa_handler = remove_draft_and_end, .sa_flags = SA_RESETHAND};
    open_draft = draft;
    for (size_t i = 0; draft && i < G_N_ELEMENTS(endings); i++) {
        struct sigaction old;
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(endings[i], &removal, NULL);
    }
}

bool whole_file_write(const char *path, const FileKind *kind,
                      bool (*fill)(int descriptor, void *context, Error **error), void *context,
                      Error **error)
{
    if (!whole_file_check(path, kind, error))
        return false;
    g_autofree char *destination = destination_of(path);
    g_autofree char *folder = g_path_get_dirname(destination);
    g_autofree char *draft = g_build_filename(folder, ".hiplens-XXXXXX", NULL);
    guard(draft);
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        guard(NULL);
        return fail_to_write(path, error);
    }
    bool written =
        fill(descriptor, context, error) || error_prefix(error, "cannot write %s: ", path);
    written = (close(descriptor) == 0 || fail_to_write(path, error)) && written;
    written = written && (rename(draft, destination) == 0 || fail_to_write(path, error));
    if (!written)
        unlink(draft);
    guard(NULL);
    return written;
}
