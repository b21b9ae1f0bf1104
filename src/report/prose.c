#include "report/prose.h"

#include "base/paths.h"
#include "report/map.h"

enum {
    WIDTH = 80,
    MOST_LOG_LINES = 40,
};

static void append_lines(GString *text, const char *lines, int indent, int most)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(lines));
    g_auto(GStrv) split = g_strsplit(trimmed, "\n", -1);
    int count = (int)g_strv_length(split);
    for (int i = 0; i < MIN(count, most); i++)
        g_string_append_printf(text, "%*s%s\n", indent, "", split[i]);
    if (count > most)
        g_string_append_printf(text, "%*s(%d more lines; --json has them)\n", indent, "",
                               count - most);
}

static void append_paragraph(GString *text, const char *paragraph)
{
    g_auto(GStrv) words = g_strsplit(paragraph, " ", -1);
    g_string_append_c(text, ' ');
    long column = 1;
    for (char **word = words; *word; word++) {
        long length = (long)strlen(*word);
        if (column > 3 && column + 1 + length > WIDTH) {
            g_string_append(text, "\n   ");
            column = 3;
        }
        g_string_append_printf(text, " %s", *word);
        column += 1 + length;
    }
    g_string_append_c(text, '\n');
}

static void append_timing(GString *text, const Result *result)
{
    const Timing *timing = &result->timing;
    g_string_append_printf(text, "  %s", text_duration(timing->median).text);
    if (result->device.emulated) {
        g_string_append(text, " (CPU time)");
        return;
    }
    g_string_append_printf(text, " +/-%.1f%% (%u samples)", 50 * timing->spread,
                           timing->samples->len);
    double seconds = timing->median / 1e6;
    if (seconds > 0 && result->problem->flops > 0)
        g_string_append_printf(text, "  %s",
                               text_rate(result->problem->flops / seconds, "FLOP").text);
    if (seconds > 0)
        g_string_append_printf(text, "  %s", text_rate(result->problem->bytes / seconds, "B").text);
}

static void append_static_sizes(GString *text, const Problem *problem)
{
    const char *separator = "  static ";
    for (int i = 0; problem && i < problem->param_count; i++) {
        if (problem->params[i].is_static) {
            g_string_append_printf(text, "%s%s", separator, problem->params[i].name);
            separator = ",";
        }
    }
}

char *prose_headline(const Result *result, bool colour)
{
    static const char *const styles[VERDICT_COUNT] = {"1;32", "1;31", "1;31", "1;33", "1;35"};
    g_autoptr(GString) text = g_string_new(case_id(result->origin));
    if (*result_kernel(result))
        g_string_append_printf(text, "  %s", result_kernel(result));
    if (*result->device.name)
        g_string_append_printf(text, "  %s", result->device.name);
    append_static_sizes(text, result->problem);
    int64_t elements = result_elements(result);
    if (result->verdict == VERDICT_PASS)
        g_string_append_printf(text, "  %s element%s", text_count(elements).text,
                               text_plural(elements));
    else if (result->verdict == VERDICT_FAIL)
        g_string_append_printf(text, "  %s of %s wrong", text_count(result_mismatches(result)).text,
                               text_count(elements).text);
    if (result->timing.samples)
        append_timing(text, result);

    g_autofree char *word = g_ascii_strup(verdict_name(result->verdict), -1);
    g_autofree char *rest = text_printable(text->str);
    if (colour)
        return g_strdup_printf("\033[%sm%-5s\033[m %s\n", styles[result->verdict], word, rest);
    return g_strdup_printf("%-5s %s\n", word, rest);
}

static void append_output(GString *text, const Comparison *output)
{
    if (!output->mismatches && !output->excused)
        return;
    g_string_append_printf(text, "  %s[%s] %s: %s wrong", output->operand->name,
                           layout_shape_text(&output->got.layout).text, output->got.format->name,
                           text_count(output->mismatches).text);
    if (output->unwritten)
        g_string_append_printf(text, ", %s unwritten", text_count(output->unwritten).text);
    if (output->non_finite)
        g_string_append_printf(text, ", %s with NaN or Inf", text_count(output->non_finite).text);
    if (output->excused)
        g_string_append_printf(text, "; %s excused by overflow or a flushed subnormal",
                               text_count(output->excused).text);
    g_string_append_c(text, '\n');
    if (!output->mismatches)
        return;
    g_autofree char *first = comparison_describe(output, output->first.flat);
    g_autofree char *worst = comparison_describe(output, output->worst.flat);
    g_string_append_printf(text, "    first  %s\n    worst  %s\n", first, worst);
    map_append(text, output, 4);
}

static void append_finding(GString *text, const Result *result, const Finding *finding)
{
    g_autoptr(GString) paragraph = g_string_new(NULL);
    if (finding->place.file) {
        g_autofree char *file = paths_display(finding->place.file);
        g_string_printf(paragraph, "%s:%d: ", file, finding->place.line);
    }
    g_string_append_printf(paragraph, "%s: %s", finding_kind_name(finding->kind), finding->message);
    append_paragraph(text, paragraph->str);
    if (finding_has_experiment(finding)) {
        g_autofree char *command = result_command(result, &finding->next);
        g_string_append_printf(text, "    try: %s\n", command);
    }
}

char *prose_result(const Result *result, bool colour)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (result->reason) {
        g_autofree char *reason = error_format(result->reason);
        append_lines(text, reason, 2, G_MAXINT);
    }
    for (guint i = 0; i < result->outputs->len; i++)
        append_output(text, result->outputs->pdata[i]);
    for (guint i = 0; i < result->findings->len; i++)
        append_finding(text, result, result->findings->pdata[i]);
    if (result->log && *result->log) {
        g_string_append(text, "  log:\n");
        append_lines(text, result->log, 4, MOST_LOG_LINES);
    }
    if (result->verdict == VERDICT_FAIL || result->verdict == VERDICT_FAULT) {
        g_autofree char *command = result_command(result, NULL);
        g_string_append_printf(text, "  reproduce: %s\n", command);
    }
    g_autofree char *headline = prose_headline(result, colour);
    g_autofree char *body = text_printable(text->str);
    return g_strconcat(headline, body, NULL);
}

char *prose_totals(const int64_t counts[VERDICT_COUNT])
{
    int64_t total = 0;
    g_autoptr(GString) parts = g_string_new(NULL);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (counts[verdict])
            g_string_append_printf(parts, "%s %s %s", total ? "," : ":",
                                   text_count(counts[verdict]).text, verdict_name(verdict));
        total += counts[verdict];
    }
    return g_strdup_printf("%s case%s%s", text_count(total).text, text_plural(total), parts->str);
}
