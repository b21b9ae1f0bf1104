#include "cli/output.h"

#include "cli/command.h"
#include "cli/progress.h"
#include "report/report.h"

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
    fprintf(stderr, "%s%s\n", error->location.file ? "" : "hiplens: ", printable);
    return STATUS_ERROR;
}

void output_note(const char *lines)
{
    g_autofree char *printable = text_printable(lines);
    g_auto(GStrv) split = g_strsplit(printable, "\n", -1);
    for (char **line = split; *line; line++)
        if (**line)
            fprintf(stderr, "hiplens: %s\n", *line);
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
    g_autofree char *text = report_record(record, wants_colour(stream));
    fputs(text, stream);
    fflush(stream);
}

void output_result(const Result *result, const Options *options)
{
    json_auto_t *record = record_from_result(result);
    output_record(record, options);
}

void output_not_run(const int64_t counts[VERDICT_COUNT], const Options *options)
{
    int64_t total = 0, unsupported = counts[VERDICT_UNSUPPORTED], errors = counts[VERDICT_ERROR];
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        total += counts[verdict];
    bool fails = unsupported && options->fail_unsupported;
    if (!fails && (options->json || !(unsupported || (errors && total > 1))))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s of %s case%s did not run: ", text_count(unsupported + errors).text,
                    text_count(total).text, text_plural(total));
    if (unsupported)
        g_string_append_printf(text, "%s unsupported%s", text_count(unsupported).text,
                               errors ? ", " : "");
    if (errors)
        g_string_append_printf(text, "%s with an error", text_count(errors).text);
    if (fails)
        g_string_append(text, ". That fails, because of --fail-unsupported");
    else if (unsupported && output_status(counts, options) == STATUS_PASSED)
        g_string_append(text, ". --fail-unsupported would make that fail");
    fprintf(options->json ? stderr : stdout, "%s.\n", text->str);
}

int output_status(const int64_t counts[VERDICT_COUNT], const Options *options)
{
    if (counts[VERDICT_FAIL] || counts[VERDICT_FAULT])
        return STATUS_FAILED;
    if (counts[VERDICT_ERROR] || (counts[VERDICT_UNSUPPORTED] && options->fail_unsupported))
        return STATUS_ERROR;
    return counts[VERDICT_PASS] || counts[VERDICT_UNSUPPORTED] ? STATUS_PASSED : STATUS_ERROR;
}
