#include "cli/exports.h"

#include "bundle/writer.h"
#include "cli/output.h"
#include "report/export.h"
#include "report/page/page.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path;
    const ExportFormat *format;
    int descriptor;
    GString *rows; /* for a pipe or a terminal, which gets them at the end; NULL for a file */
    off_t end;     /* of the file's last record; 0 until it has a head */
    int failure;   /* the first errno */
} Export;

struct Exports {
    Export files[2];
    int count;
    const Options *options;
    Page *page;           /* or NULL */
    BundleWriter *bundle; /* or NULL */
    int64_t counts[VERDICT_COUNT];
    json_t *cut_short;
};

static void check(Export *file, bool succeeded)
{
    if (!succeeded && !file->failure)
        file->failure = errno;
}

static void write_all(Export *file, const GString *text)
{
    for (gsize done = 0; !file->failure && done < text->len;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(file->descriptor, text->str + done, text->len - done));
        check(file, count >= 0);
        done += MAX(count, 0);
    }
}

static void write_at(Export *file, const GString *text, off_t offset)
{
    check(file, lseek(file->descriptor, offset, SEEK_SET) >= 0);
    write_all(file, text);
}

/* Overwrites the file's trailer with `row` and a new trailer, in one write. */
static void update_file(const Exports *exports, Export *file, const GString *row, bool finished)
{
    if (file->descriptor < 0)
        return;
    int64_t counts[VERDICT_COUNT];
    memcpy(counts, exports->counts, sizeof counts);
    counts[VERDICT_ERROR] += !finished;
    g_autoptr(GString) head = g_string_new(NULL);
    file->format->append_head(head, counts);
    g_autoptr(GString) text = g_string_new(file->end ? NULL : head->str);
    g_string_append(text, row->str);
    off_t start = file->end;
    file->end += (off_t)text->len;
    if (!finished)
        file->format->append_row(text, exports->cut_short, VERDICT_ERROR);
    g_string_append(text, file->format->tail);
    write_at(file, text, start);
    check(file, ftruncate(file->descriptor, start + (off_t)text->len) == 0);
    write_at(file, head, 0);
}

/* `record` may be NULL. */
static void update(Exports *exports, const json_t *record, bool finished)
{
    Verdict verdict =
        record ? export_verdict(record, exports->options->fail_unsupported) : VERDICT_PASS;
    exports->counts[verdict] += !!record;
    for (Export *file = exports->files; file < exports->files + exports->count; file++) {
        g_autoptr(GString) text = g_string_new(NULL);
        if (record)
            file->format->append_row(file->rows ? file->rows : text, record, verdict);
        if (!file->rows) {
            update_file(exports, file, text, finished);
        } else if (finished) {
            file->format->append_head(text, exports->counts);
            g_string_append_printf(text, "%s%s", file->rows->str, file->format->tail);
            write_all(file, text);
        }
    }
}

static void open_file(Exports *exports, const char *path, const ExportFormat *format)
{
    if (!path)
        return;
    Export *file = &exports->files[exports->count++];
    *file = (Export){.path = path,
                     .format = format,
                     .descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    struct stat status;
    check(file, file->descriptor >= 0 && fstat(file->descriptor, &status) == 0);
    if (!file->failure && !S_ISREG(status.st_mode))
        file->rows = g_string_new(NULL);
}

static bool release(Exports *exports, Error **error)
{
    bool written = true;
    for (Export *file = exports->files; file < exports->files + exports->count; file++) {
        check(file, file->descriptor < 0 || close(file->descriptor) == 0);
        if (file->rows)
            g_string_free(file->rows, TRUE);
        if (file->failure && written)
            written = error_set(error, NO_LOCATION, "cannot write %s: %s", file->path,
                                g_strerror(file->failure));
    }
    g_clear_pointer(&exports->page, page_free);
    g_clear_pointer(&exports->bundle, bundle_writer_free);
    json_decref(exports->cut_short);
    g_free(exports);
    return written;
}

static bool check_shared(const Options *options, Error **error)
{
    if (options->bundle && options->resume) {
        error_set(error, NO_LOCATION, "--bundle needs every case to run, and --resume skips some");
        return error_advise(error, "bundle the case that you want to share, with --case");
    }
    return (!options->html || whole_file_check(options->html, &page_kind, error)) &&
           (!options->bundle || whole_file_check(options->bundle, &bundle_kind, error));
}

Exports *exports_open(const Options *options, Error **error)
{
    if (!check_shared(options, error))
        return NULL;
    g_autoptr(Error) reason = NULL;
    error_set(&reason, NO_LOCATION, "the run was cut short, so some cases did not run");
    Exports *exports = g_new(Exports, 1);
    *exports = (Exports){.options = options,
                         .page = options->html ? page_new() : NULL,
                         .bundle = options->bundle ? bundle_writer_new(options->timeout) : NULL,
                         .cut_short = record_from_error("hiplens", reason)};
    open_file(exports, options->csv, options->profile ? &export_profile_csv : &export_csv);
    open_file(exports, options->junit, &export_junit);
    update(exports, NULL, false);
    if (!exports->files[0].failure && !exports->files[1].failure)
        return exports;
    release(exports, error);
    return NULL;
}

void exports_add(Exports *exports, const json_t *record, const Result *result)
{
    update(exports, record, false);
    if (exports->page)
        page_add(exports->page, record, result);
    if (exports->bundle && result)
        bundle_writer_add(exports->bundle, result, record);
}

bool exports_close(Exports *exports, Error **error)
{
    update(exports, NULL, true);
    bool has_page = !exports->page || page_save(exports->page, exports->options->html, error);
    bool has_bundle =
        !exports->bundle || bundle_writer_save(exports->bundle, exports->options->bundle, error);
    return release(exports, error) && has_page && has_bundle;
}

bool exports_write(const Options *options, const json_t *record, const Result *result)
{
    g_autoptr(Error) error = NULL;
    Exports *exports = exports_open(options, &error);
    if (exports)
        exports_add(exports, record, result);
    if (exports && exports_close(exports, &error))
        return true;
    output_error(error);
    return false;
}

bool exports_can_share(const Options *options)
{
    g_autoptr(Error) error = NULL;
    if (!check_shared(options, &error))
        output_error(error);
    return !error;
}
