#include "report/details.h"

#include "base/paths.h"
#include "report/text_map.h"

enum {
    WIDTH = 80
};

void details_append_lines(GString *text, const char *lines, int indent, int most)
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

void details_append_paragraph(GString *text, const char *paragraph)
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

static void append_element(GString *text, const char *label, const Trace *trace,
                           const Comparison *output, int64_t flat)
{
    g_autofree char *element = comparison_describe(output, flat);
    g_string_append_printf(text, "    %s  %s\n", label, element);
    if (axis_names_tell(output->spec))
        g_string_append_printf(text, "           %s\n", axis_position(output->spec, flat).text);
    if (!trace)
        return;
    Writer writer = trace_writer(trace, output->spec, flat);
    g_autofree char *who = trace_describe_writer(trace, &writer);
    g_string_append_printf(text, "           %s\n", who);
}

static void append_output(GString *text, const Trace *trace, const Comparison *output)
{
    if (!output->mismatches && !output->excused)
        return;
    g_string_append_printf(text, "  %s[%s] %s: %s wrong", output->spec->name,
                           layout_shape_text(&output->spec->layout).text,
                           output->spec->format->name, text_count(output->mismatches).text);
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
    append_element(text, "first", trace, output, output->first.flat);
    append_element(text, "worst", trace, output, output->worst.flat);
    text_map_append(text, output, 4);
}

static void append_experiment(GString *text, const Result *result, const Finding *finding)
{
    if (!finding_has_experiment(finding))
        return;
    g_autofree char *command = result_command(result, &finding->next);
    g_string_append_printf(text, "    try: %s\n", command);
}

static void append_finding(GString *text, const Result *result, const Finding *finding)
{
    g_autoptr(GString) paragraph = g_string_new(NULL);
    if (finding->location.file) {
        g_autofree char *file = paths_display(finding->location.file);
        if (finding->location.line)
            g_string_printf(paragraph, "%s:%d: ", file, finding->location.line);
        else
            g_string_printf(paragraph, "%s: ", file);
    }
    g_string_append_printf(paragraph, "%s%s: %s", finding_kind_name(finding->kind),
                           finding_qualifier(finding), finding->message);
    details_append_paragraph(text, paragraph->str);
    append_experiment(text, result, finding);
}

static void append_weakness(GString *text, const Result *result)
{
    const Finding *stronger = result->stronger;
    if (!stronger)
        return;
    g_autofree char *paragraph = g_strconcat("weak pass: ", stronger->message, NULL);
    details_append_paragraph(text, paragraph);
    append_experiment(text, result, stronger);
}

static bool has_trace_finding(const Result *result)
{
    for (guint i = 0; i < result->findings->len; i++)
        if (((const Finding *)result->findings->pdata[i])->count)
            return true;
    return false;
}

char *details_text(const Result *result)
{
    GString *text = g_string_new(NULL);
    if (result->reason) {
        g_autofree char *reason = error_format(result->reason);
        details_append_lines(text, reason, 2, G_MAXINT);
    }
    for (guint i = 0; i < result->outputs->len; i++)
        append_output(text, result->trace, result->outputs->pdata[i]);
    for (guint i = 0; i < result->findings->len; i++)
        append_finding(text, result, result->findings->pdata[i]);
    append_weakness(text, result);
    if (result->partial_trace)
        details_append_paragraph(text, result->partial_trace);
    if (result->trace && result->verdict == VERDICT_PASS && !has_trace_finding(result))
        g_string_append(text, "  The trace saw no fault with these sizes and values.\n");
    return g_string_free(text, FALSE);
}
