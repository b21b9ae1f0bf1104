#include "cli/output.h"

#include "cli/command.h"
#include "cli/progress.h"
#include "report/prose.h"
#include "report/record.h"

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

bool output_wants_colour(FILE *stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void output_result(const Result *result, const Options *options)
{
    progress_clear();
    if (options->json) {
        json_auto_t *record = record_from_result(result);
        record_print(record, stdout);
        if (result->verdict == VERDICT_ERROR)
            output_error(result->reason);
        return;
    }
    FILE *stream = result->verdict == VERDICT_ERROR ? stderr : stdout;
    g_autofree char *text = prose_result(result, output_wants_colour(stream));
    fputs(text, stream);
    fflush(stream);
}

int output_status(const int64_t counts[VERDICT_COUNT])
{
    if (counts[VERDICT_FAIL] || counts[VERDICT_FAULT])
        return STATUS_FAILED;
    bool ran = counts[VERDICT_PASS] || counts[VERDICT_UNSUPPORTED];
    return counts[VERDICT_ERROR] || !ran ? STATUS_ERROR : STATUS_PASSED;
}
