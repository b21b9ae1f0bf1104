#include "bundle/unpack.h"

#include "base/text.h"
#include "bundle/format.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

enum {
    BLOCK_BYTES = 1 << 16,
    MAGIC_OFFSET = 257,
};

bool unpack_is_archive(const char *path)
{
    /* To read from a pipe would take what a config's reader needs. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    char head[MAGIC_OFFSET + sizeof "ustar"] = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool has_head = file >= 0 && read(file, head, sizeof head - 1) > 0;
    if (file >= 0)
        close(file);
    bool is_tar = g_str_equal(head + MAGIC_OFFSET, "ustar") && strlen(head) < MAGIC_OFFSET;
    return g_regex_match_simple("\\.(tar|tar\\.gz|tgz)$", path, G_REGEX_RAW, 0) ||
           (has_head &&
            (is_tar || g_str_has_prefix(head, "\x1f\x8b") || g_str_equal(head, BUNDLE_MANIFEST)));
}

/* It is returned even if it did not open, since it has the reason. */
static Archive *open_archive(const char *path, bool *opened)
{
    Archive *tar = archive_read_new();
    archive_read_support_format_tar(tar);
    archive_read_support_filter_gzip(tar);
    *opened = archive_read_open_filename(tar, path, BLOCK_BYTES) == ARCHIVE_OK;
    return tar;
}

bool unpack_starts_as_bundle(const char *path)
{
    bool opened;
    g_autoptr(Archive) tar = open_archive(path, &opened);
    struct archive_entry *entry;
    return opened && archive_read_next_header(tar, &entry) == ARCHIVE_OK &&
           g_strcmp0(archive_entry_pathname(entry), BUNDLE_MANIFEST) == 0;
}

bool unpack_is_inside(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    return *name && *name != '/' && !g_strv_contains((const char *const *)parts, "..");
}

static bool fail_damaged(Archive *tar, Error **error)
{
    const char *reason = archive_error_string(tar);
    error_set(error, NO_LOCATION, "this bundle is truncated or damaged: %s",
              reason ? reason : "it ends too soon");
    return error_advise(error, "copy it again, or ask for a new one");
}

static const char *objection_to(struct archive_entry *entry, const char *name)
{
    if (!unpack_is_inside(name))
        return *name == '/' ? "is an absolute path" : "leads outside the bundle's folder";
    if (archive_entry_hardlink(entry) || archive_entry_filetype(entry) == AE_IFLNK)
        return "is a link";
    if (archive_entry_filetype(entry) != AE_IFREG && archive_entry_filetype(entry) != AE_IFDIR)
        return "is a device or a pipe";
    return NULL;
}

static bool fail_to_write(const char *name, Error **error)
{
    return error_set(error, NO_LOCATION, "cannot unpack '%.200s': %s", name, g_strerror(errno));
}

static bool copy_data(Archive *tar, int file, const char *name, Error **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    la_ssize_t count;
    while ((count = archive_read_data(tar, block, BLOCK_BYTES)) > 0) {
        for (ssize_t done = 0, step; done < count; done += step)
            if ((step = write(file, block + done, count - done)) < 0)
                return fail_to_write(name, error);
    }
    return count == 0 || fail_damaged(tar, error);
}

/* No entry is a link, so a name that is inside cannot be led outside by an earlier one. */
static bool unpack_entry(Archive *tar, struct archive_entry *entry, const char *folder,
                         Error **error)
{
    const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
    const char *objection = objection_to(entry, name);
    if (objection) {
        error_set(error, NO_LOCATION, "this bundle is refused: its entry '%.200s' %s", name,
                  objection);
        return error_advise(error, "hiplens writes only plain files under relative names, so "
                                   "something else made or changed it");
    }
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return true;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    int file = g_mkdir_with_parents(parent, 0777) != 0
                   ? -1
                   : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          archive_entry_perm(entry) & 0100 ? 0777 : 0666);
    if (file < 0)
        return fail_to_write(name, error);
    bool copied = copy_data(tar, file, name, error);
    return (close(file) == 0 || fail_to_write(name, error)) && copied;
}

bool unpack_archive(const char *path, const char *folder, Error **error)
{
    bool opened;
    g_autoptr(Archive) tar = open_archive(path, &opened);
    if (!opened)
        return fail_damaged(tar, error);
    int64_t room = BUNDLE_MAX_BYTES;
    for (int count = 1;; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(tar, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_damaged(tar, error);
        int64_t size = archive_entry_size(entry);
        if (size < 0 || size > room || count > BUNDLE_MAX_ENTRIES)
            return error_set(error, NO_LOCATION, "this bundle is past the limit of %s in %s files",
                             text_bytes(BUNDLE_MAX_BYTES).text,
                             text_count(BUNDLE_MAX_ENTRIES).text);
        room -= size;
        if (!unpack_entry(tar, entry, folder, error))
            return false;
    }
}
