#include "cli/output.h"

#include "cli/command.h"
#include "cli/progress.h"
#include "report/export.h"
#include "report/prose.h"

#include <errno.h>
#include <unistd.h>

void output_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text);
    fputs(printable, stdout);
}

int output_error(const Error *error)
{
    g_autofree char *text = error_format(error);
    g_autofree char *printable = text_printable(text);
    fflush(stdout);
    progress_clear();
    fprintf(stderr, "%s%s\n", error->place.file ? "" : "hiplens: ", printable);
    return STATUS_ERROR;
}

static bool wants_colour(FILE *stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void output_record(const json_t *record, const Options *options)
{
    progress_clear();
    if (options->json)
        record_print(record, stdout);
    FILE *stream = record_verdict(record) == VERDICT_ERROR ? stderr : stdout;
    if (options->json && stream == stdout)
        return;
    g_autofree char *text = prose_record(record, wants_colour(stream));
    fputs(text, stream);
    fflush(stream);
}

void output_result(const Result *result, const Options *options)
{
    json_auto_t *record = record_from_result(result);
    output_record(record, options);
}

static bool export(const char *path, char *(*format)(const json_t *), const json_t *records)
{
    if (!path)
        return true;
    g_autofree char *text = format(records);
    FILE *stream = fopen(path, "we");
    bool written = stream && fputs(text, stream) >= 0;
    if (stream && fclose(stream) == 0 && written)
        return true;
    g_autoptr(Error) error = NULL;
    error_set(&error, NOWHERE, "cannot write %s: %s", path, g_strerror(errno));
    output_error(error);
    return false;
}

bool output_exports(const json_t *records, const Options *options)
{
    return export(options->csv, export_csv, records) &&
           export(options->junit, export_junit, records);
}

int output_status(const int64_t counts[VERDICT_COUNT])
{
    if (counts[VERDICT_FAIL] || counts[VERDICT_FAULT])
        return STATUS_FAILED;
    bool ran = counts[VERDICT_PASS] || counts[VERDICT_UNSUPPORTED];
    return counts[VERDICT_ERROR] || !ran ? STATUS_ERROR : STATUS_PASSED;
}
