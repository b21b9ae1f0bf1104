#include "report/whole_file.h"

#include <errno.h>
#include <fcntl.h>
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
        !(S_ISREG(status.st_mode) && (status.st_size == 0 || kind->is_one(path)))) {
        error_set(error, NO_LOCATION, "%s exists, and is not %s", path, kind->noun);
        return error_advise(error, "give the name of a new file");
    }
    g_autofree char *destination = destination_of(path);
    g_autofree char *folder = g_path_get_dirname(destination);
    return access(folder, W_OK | X_OK) == 0 || fail_to_write(path, error);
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
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_to_write(path, error);
    bool written =
        fill(descriptor, context, error) || error_prefix(error, "cannot write %s: ", path);
    written = (close(descriptor) == 0 || fail_to_write(path, error)) && written;
    written = written && (rename(draft, destination) == 0 || fail_to_write(path, error));
    if (!written)
        unlink(draft);
    return written;
}
