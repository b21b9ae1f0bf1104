#include "worker/probe/edited_copy.h"

#include "base/hash.h"
#include "base/paths.h"
#include "worker/common/cache.h"
#include "worker/common/includes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    KEPT_COPIES = 1024
};

typedef struct {
    int start; /* offsets in the file of what it replaces */
    int end;
    char *text;
} Edit;

typedef struct {
    const char *path;
    char *text; /* NULL unless the file is copied */
    GArray *edits;
    char *copy_path;
} File;

struct EditedCopy {
    const Source *source;
    Includes includes;
    GArray *files;
};

static void clear_edit(void *edit)
{
    g_free(((Edit *)edit)->text);
}

static void clear_file(void *data)
{
    File *file = data;
    g_free(file->text);
    g_clear_pointer(&file->edits, g_array_unref);
    g_free(file->copy_path);
}

static File *file_at(const GArray *files, guint index)
{
    g_assert(index < files->len);
    return &g_array_index(files, File, index);
}

static void start_copy(File *file)
{
    if (file->text)
        return;
    if (!g_file_get_contents(file->path, &file->text, NULL, NULL))
        file->text = g_strdup("");
    file->edits = g_array_new(FALSE, FALSE, sizeof(Edit));
    g_array_set_clear_func(file->edits, clear_edit);
}

static File *find_file(const GArray *files, const char *path)
{
    struct stat sought, status;
    for (guint i = 0; stat(path, &sought) == 0 && i < files->len; i++)
        if (stat(file_at(files, i)->path, &status) == 0 && status.st_dev == sought.st_dev &&
            status.st_ino == sought.st_ino)
            return file_at(files, i);
    return NULL;
}

static void copy_includers(const Includes *includes, const GArray *files)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = 0; i < includes->inclusions->len; i++) {
            const Inclusion *inclusion = &g_array_index(includes->inclusions, Inclusion, i);
            File *includer = file_at(files, inclusion->includer);
            if (file_at(files, inclusion->header)->text && !includer->text) {
                start_copy(includer);
                grew = true;
            }
        }
    }
}

/* A copy is in another folder than its original, so what that found beside it needs a full path. */
static void redirect_includes(const Includes *includes, const GArray *files)
{
    for (guint i = 0; i < includes->inclusions->len; i++) {
        const Inclusion *inclusion = &g_array_index(includes->inclusions, Inclusion, i);
        const File *includer = file_at(files, inclusion->includer);
        const File *header = file_at(files, inclusion->header);
        if (!includer->text || !(header->text || inclusion->beside))
            continue;
        Edit edit = {
            .start = inclusion->start,
            .end = inclusion->end,
            .text = g_strdup_printf("\"%s\"", header->text ? header->copy_path : header->path)};
        g_array_append_val(includer->edits, edit);
    }
}

/* The source's -D options may define names that the header uses, such as T. */
static void guard_from_define(GString *header, const char *define)
{
    g_autofree char *name = g_strndup(define, strcspn(define, "=("));
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", escaped);
    if (!g_ascii_isalpha(*name) || !g_regex_match_simple(pattern, header->str, G_REGEX_RAW, 0))
        return;
    int length = (int)strcspn(define, "=");
    g_autofree char *undefine = g_strdup_printf("#undef %s\n", name);
    g_string_prepend(header, undefine);
    g_string_append_printf(header, "#define %.*s %s\n", length, define,
                           define[length] ? define + length + 1 : "1");
}

static char *read_header(const Source *source, const char *name, Error **error)
{
    g_autofree char *path = paths_data(name);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        error_set(error, NO_LOCATION, "cannot read %s", path);
        error_advise(error, "%s", paths_remedy(path, R_OK));
        return NULL;
    }
    GString *header = g_string_new(text);
    for (const char *const *define = source->defines; *define; define++)
        guard_from_define(header, *define);
    for (const char *const *flag = source->flags; *flag; flag++)
        if (g_str_has_prefix(*flag, "-D"))
            guard_from_define(header, *flag + strlen("-D"));
    /* The source's own warnings were shown when it ran as it is. */
    g_string_prepend(header, "#line 1 \"hiplens-probe\"\n#ifdef __clang__\n"
                             "#pragma clang diagnostic ignored \"-Weverything\"\n#endif\n");
    return g_string_free(header, FALSE);
}

static int compare_edits(const void *left, const void *right)
{
    return ((const Edit *)left)->start - ((const Edit *)right)->start;
}

static void append_edited(GString *text, const File *file)
{
    g_autofree char *path = g_strescape(file->path, NULL);
    g_string_append_printf(text, "#line 1 \"%s\"\n", path);
    int size = (int)strlen(file->text);
    int from = g_str_has_prefix(file->text, BYTE_ORDER_MARK) ? (int)strlen(BYTE_ORDER_MARK) : 0;
    g_array_sort(file->edits, compare_edits);
    for (guint i = 0; i < file->edits->len; i++) {
        const Edit *edit = &g_array_index(file->edits, Edit, i);
        /* The file may have been saved since its #include lines were read. */
        if (edit->start < from || edit->end > size)
            continue;
        g_string_append_len(text, file->text + from, edit->start - from);
        g_string_append(text, edit->text);
        from = edit->end;
    }
    g_string_append(text, file->text + from);
}

/* Copies may include each other in a circle, so all are named by one hash. */
static void name_copies(const Includes *includes, const GArray *files, const char *header,
                        const char *folder)
{
    g_autoptr(GString) all = g_string_new(header);
    for (guint i = 0; i < files->len; i++) {
        g_string_append(all, file_at(files, i)->path);
        if (file_at(files, i)->text)
            append_edited(all, file_at(files, i));
    }
    for (guint i = 0; i < includes->inclusions->len; i++)
        g_string_append_printf(all, " %u",
                               g_array_index(includes->inclusions, Inclusion, i).header);
    ShortString hash = hash_key(all->str, all->len);
    for (guint i = 0; i < files->len; i++) {
        const char *suffix = strrchr(strrchr(file_at(files, i)->path, '/'), '.');
        file_at(files, i)->copy_path =
            g_strdup_printf("%s/%s-%u%s", folder, hash.text, i, suffix ? suffix : "");
    }
}

static bool write_copy(const File *file, const char *header, Error **error)
{
    if (utimensat(AT_FDCWD, file->copy_path, NULL, 0) == 0)
        return true;
    g_autoptr(GString) text = g_string_new(header);
    append_edited(text, file);
    g_autoptr(GError) failure = NULL;
    if (g_file_set_contents_full(file->copy_path, text->str, (gssize)text->len,
                                 G_FILE_SET_CONTENTS_CONSISTENT, 0600, &failure))
        return true;
    error_set(error, NO_LOCATION, "cannot write a copy of the source: %s", failure->message);
    return error_advise(error, "set XDG_CACHE_HOME to a folder that you can write to");
}

static char **list_paths(const Includes *includes, const GArray *files)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_strv_builder_add(paths, file_at(files, 0)->copy_path);
    /* A macro or __has_include may name a header beside the original. */
    for (guint i = 0; (includes->incomplete || includes->asked->len) && i < files->len; i++) {
        g_autofree char *folder = g_path_get_dirname(file_at(files, i)->path);
        if (file_at(files, i)->text)
            g_strv_builder_add(paths, folder);
    }
    return g_strv_builder_end(paths);
}

EditedCopy *edited_copy_new(const Source *source, Error **error)
{
    g_autoptr(EditedCopy) copy = g_new(EditedCopy, 1);
    *copy = (EditedCopy){.source = source,
                         .includes = includes_scan(source, NULL),
                         .files = g_array_new(FALSE, FALSE, sizeof(File))};
    g_array_set_clear_func(copy->files, clear_file);
    if (!copy->includes.files->len) {
        error_set(error, source->location, "%s is not a file", source->path);
        return NULL;
    }
    for (guint i = 0; i < copy->includes.files->len; i++)
        g_array_append_val(copy->files, ((File){.path = copy->includes.files->pdata[i]}));
    start_copy(file_at(copy->files, 0));
    return g_steal_pointer(&copy);
}

void edited_copy_free(EditedCopy *copy)
{
    g_array_unref(copy->files);
    includes_clear(&copy->includes);
    g_free(copy);
}

const char *edited_copy_text(EditedCopy *copy, const char *path)
{
    File *file = find_file(copy->files, path);
    if (file)
        start_copy(file);
    return file ? file->text : NULL;
}

bool edited_copy_replace(EditedCopy *copy, const SourceEdit *edit)
{
    if (!edited_copy_text(copy, edit->file))
        return false;
    Edit own = {.start = edit->start, .end = edit->end, .text = g_strdup(edit->text)};
    g_array_append_val(find_file(copy->files, edit->file)->edits, own);
    /* The new text may include what the old did not. */
    copy->includes.incomplete |= strstr(edit->text, "include") != NULL;
    return true;
}

char **edited_copy_write(EditedCopy *copy, const char *header_name, Error **error)
{
    g_autofree char *header =
        header_name ? read_header(copy->source, header_name, error) : g_strdup("");
    if (!header)
        return NULL;
    const GArray *files = copy->files;
    copy_includers(&copy->includes, files);
    g_autofree char *folder = paths_cache("probed");
    name_copies(&copy->includes, files, header, folder);
    redirect_includes(&copy->includes, files);
    cache_trim(folder, INT64_MAX, KEPT_COPIES);
    for (guint i = 0; i < files->len; i++)
        if (file_at(files, i)->text && !write_copy(file_at(files, i), i ? "" : header, error))
            return NULL;
    return list_paths(&copy->includes, files);
}
