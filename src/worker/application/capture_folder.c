#include "worker/application/capture_folder.h"

#include "base/text.h"
#include "device/simulated_gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_LENGTH = 48,
    NPY_HEADER = 128,
    CHUNK = 1 << 14, /* elements */
};

static bool fail(const char *folder, const char *file, Error **error)
{
    return error_set(error, NO_LOCATION, "cannot write %s/%s: %s", folder, file, g_strerror(errno));
}

CaptureFolder *capture_folder_new(int parent, int number, const char *kernel, _Atomic int64_t *room,
                                  Error **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%04d-", number);
    for (; *kernel && name->len < NAME_LENGTH; kernel++)
        if (g_ascii_isalnum(*kernel) || *kernel == '_')
            g_string_append_c(name, *kernel);
        else if (name->str[name->len - 1] != '-')
            g_string_append_c(name, '-');
    g_string_truncate(name, name->len - g_str_has_suffix(name->str, "-"));
    g_autofree char *draft = g_strconcat(CAPTURE_DRAFT, name->str, NULL);
    int descriptor = mkdirat(parent, draft, 0777) == 0
                         ? openat(parent, draft, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                         : -1;
    if (descriptor < 0) {
        fail(name->str, "", error);
        return NULL;
    }
    CaptureFolder folder = {.name = g_strdup(name->str),
                            .draft = g_steal_pointer(&draft),
                            .parent = parent,
                            .descriptor = descriptor,
                            .room = room,
                            .files = g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&folder, sizeof folder);
}

void capture_folder_free(CaptureFolder *folder)
{
    close(folder->descriptor);
    if (!folder->files->len)
        unlinkat(folder->parent, folder->draft, AT_REMOVEDIR);
    g_ptr_array_unref(folder->files);
    g_free(folder->name);
    g_free(folder->draft);
    g_free(folder);
}

bool capture_folder_finish(CaptureFolder *folder, Error **error)
{
    folder->is_finished =
        renameat(folder->parent, folder->draft, folder->parent, folder->name) == 0;
    return folder->is_finished || fail(folder->name, "", error);
}

void capture_folder_empty(CaptureFolder *folder)
{
    if (folder->is_finished)
        renameat(folder->parent, folder->name, folder->parent, folder->draft);
    folder->is_finished = false;
    for (guint i = 0; i < folder->files->len; i++)
        unlinkat(folder->descriptor, folder->files->pdata[i], 0);
    g_ptr_array_set_size(folder->files, 0);
    *folder->room += folder->size;
    folder->size = 0;
}

static FILE *create(CaptureFolder *folder, const char *name, int64_t size, Error **error)
{
    folder->size += size;
    if (atomic_fetch_sub(folder->room, size) < size) {
        error_set_kind(error, ERROR_CANCELLED, NO_LOCATION, "there is no room for it");
        return NULL;
    }
    int file = openat(folder->descriptor, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        fail(folder->name, name, error);
        return NULL;
    }
    g_ptr_array_add(folder->files, g_strdup(name));
    return fdopen(file, "wb");
}

static bool finish(const CaptureFolder *folder, const char *name, FILE *file, Error **error)
{
    bool is_written = !ferror(file);
    return (fclose(file) == 0 && is_written) || fail(folder->name, name, error);
}

bool capture_folder_write(CaptureFolder *folder, const char *name, const void *bytes, int64_t size,
                          Error **error)
{
    FILE *file = create(folder, name, size, error);
    if (!file)
        return false;
    fwrite(bytes, 1, size, file);
    return finish(folder, name, file, error);
}

static void write_as_floats(FILE *file, const Format *format, const void *elements, int64_t count)
{
    g_autofree float *floats = g_new(float, CHUNK);
    for (int64_t first = 0; first < count; first += CHUNK) {
        int64_t part = MIN(count - first, CHUNK);
        for (int64_t i = 0; i < part; i++)
            floats[i] = (float)format_decode(format, format_load(format, elements, first + i));
        fwrite(floats, sizeof *floats, part, file);
    }
}

bool capture_folder_write_array(CaptureFolder *folder, const char *name, const Format *format,
                                const void *elements, int64_t count, Error **error)
{
    static const char kinds[] = {
        [FORMAT_FLOAT] = 'f', [FORMAT_SIGNED] = 'i', [FORMAT_UNSIGNED] = 'u'};
    const bool is_numpys =
        format->kind != FORMAT_FLOAT || format->bits > 16 || format == format_find("f16");
    const int width = is_numpys ? format->bits / 8 : (int)sizeof(float);
    FILE *file = create(folder, name, NPY_HEADER + count * width, error);
    if (!file)
        return false;
    static const char magic[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER - 10, 0};
    ShortString fields =
        text_short("{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%ld,), }",
                   width > 1 ? '<' : '|', kinds[format->kind], width, (long)count);
    fwrite(magic, 1, sizeof magic, file);
    fprintf(file, "%-*s\n", (int)(NPY_HEADER - sizeof magic - 1), fields.text);
    if (is_numpys)
        fwrite(elements, width, count, file);
    else
        write_as_floats(file, format, elements, count);
    return finish(folder, name, file, error);
}
