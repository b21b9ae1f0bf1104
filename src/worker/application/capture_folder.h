/* The folder of one captured launch. It is always a new one, directly in the folder that the user
 * named, and its files are new too, so no link can lead a write elsewhere. */
#pragma once

#include "base/error.h"
#include "tensor/format.h"

typedef struct {
    char *name;
    char *draft; /* its name until it is finished, so that no half of a capture looks whole */
    bool is_finished;
    int parent, descriptor;
    _Atomic int64_t *room; /* bytes that all captures may still take */
    int64_t size;
    GPtrArray *files;
} CaptureFolder;

/* Its name is the number and the letters of `kernel`. */
CaptureFolder *capture_folder_new(int parent, int number, const char *kernel, _Atomic int64_t *room,
                                  Error **error);

/* An empty folder is removed. */
void capture_folder_free(CaptureFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaptureFolder, capture_folder_free)

/* Gives it its name, once every file is written. */
bool capture_folder_finish(CaptureFolder *folder, Error **error);

/* Makes it a draft again with no files, and gives their room back. */
void capture_folder_empty(CaptureFolder *folder);

/* The error of these is ERROR_CANCELLED if there is no room. The second writes a .npy file with one
 * axis, in the format itself if NumPy has it, and otherwise in float32. */
bool capture_folder_write(CaptureFolder *folder, const char *name, const void *bytes, int64_t size,
                          Error **error);
bool capture_folder_write_array(CaptureFolder *folder, const char *name, const Format *format,
                                const void *elements, int64_t count, Error **error);
