#include "report/report.h"

#include "report/details.h"
#include "report/profile_text.h"
#include "report/why_record.h"
#include "verify/power.h"

enum {
    MAX_LOG_LINES = 40,
};

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void append_rate(GString *text, double rate, double ceiling, const char *unit)
{
    if (rate > 0)
        g_string_append_printf(text, ", %s", text_rate(rate, unit).text);
    if (rate > 0 && ceiling > 0)
        g_string_append_printf(text, " (%.0f%% of ceiling)", 100 * rate / ceiling);
}

static void append_timing(GString *text, const json_t *timing)
{
    g_string_append_printf(text, "  %s", text_duration(number(timing, "median_us")).text);
    if (g_str_equal(record_text(timing, "clock"), "cpu")) {
        g_string_append(text, " (CPU time)");
        return;
    }
    g_string_append_printf(text, " +/-%.1f%%\n  %.0f samples", 50 * number(timing, "spread"),
                           number(timing, "samples"));
    if (number(timing, "cold_us") > 0)
        g_string_append_printf(text, ", cold %s", text_duration(number(timing, "cold_us")).text);
    if (number(timing, "median_us") < 10 * number(timing, "floor_us"))
        g_string_append_printf(text, ", empty launch %s",
                               text_duration(number(timing, "floor_us")).text);
    append_rate(text, number(timing, "flops_per_second"), number(timing, "flops_ceiling"), "FLOP");
    append_rate(text, number(timing, "bytes_per_second"), number(timing, "bytes_ceiling"), "B");
    if (json_is_true(json_object_get(timing, "above_ceiling")))
        g_string_append(text, "\n  " TIMING_ABOVE_CEILING);
}

static void append_headline(GString *text, const json_t *record)
{
    const char *const keys[] = {json_object_get(record, "label") ? "label" : "case", "kernel",
                                "device"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (*record_text(record, keys[i]))
            g_string_append_printf(text, "%s%s", i ? "  " : "", record_text(record, keys[i]));
    if (g_str_equal(record_text(record, "engine"), engine_choice_names[ENGINE_MACHINE]))
        g_string_append(text, " (machine engine)");
    const char *separator = "  static ", *size;
    json_t *choice;
    json_object_foreach(json_object_get(record, "dynamicity"), size, choice)
    {
        if (g_strcmp0(json_string_value(choice), "static") == 0) {
            g_string_append_printf(text, "%s%s", separator, size);
            separator = ",";
        }
    }
    int64_t elements = record_total(record, "elements");
    if (record_verdict(record) == VERDICT_PASS)
        g_string_append_printf(text, "  %s element%s", text_count(elements).text,
                               text_plural(elements));
    else if (record_verdict(record) == VERDICT_FAIL)
        g_string_append_printf(text, "  %s of %s wrong",
                               text_count(record_total(record, "mismatches")).text,
                               text_count(elements).text);
    if (json_object_get(record, "timing"))
        append_timing(text, json_object_get(record, "timing"));
    g_string_append_c(text, '\n');
    Power power;
    if (record_power(record, &power))
        g_string_insert(text, (gssize)strcspn(text->str, "\n"),
                        text_short("  %s", power_brief(&power).text).text);
}

char *report_record(const json_t *record, bool colour)
{
    static const char *const styles[VERDICT_COUNT] = {"1;32", "1;31", "1;31", "1;33", "1;35"};
    Verdict verdict = record_verdict(record);
    g_autoptr(GString) text = g_string_new(NULL);
    append_headline(text, record);
    details_append_lines(text, record_text(record, "details"), 0, G_MAXINT);
    profile_text_append(text, json_object_get(record, "profile"));
    if (*record_text(record, "log")) {
        g_string_append(text, "  log:\n");
        details_append_lines(text, record_text(record, "log"), 4, MAX_LOG_LINES);
    }
    if (verdict == VERDICT_FAIL || verdict == VERDICT_FAULT)
        g_string_append_printf(text, "  reproduce: %s\n", record_text(record, "reproduce"));
    const json_t *lead = json_array_get(json_object_get(record, "findings"), 0);
    if (verdict == VERDICT_FAIL && !json_object_get(record, "why") &&
        g_str_equal(record_text(lead, "kind"), finding_kind_name(FINDING_UNEXPLAINED)) &&
        *record_text(record, "device"))
        g_string_append(text, "  `hiplens why` looks for the line.\n");
    why_record_append_text(text, record);
    g_autofree char *word = g_ascii_strup(verdict_name(verdict), -1);
    g_autofree char *rest = text_printable(text->str);
    if (colour)
        return g_strdup_printf("\033[%sm%-5s\033[m %s", styles[verdict], word, rest);
    return g_strdup_printf("%-5s %s", word, rest);
}

char *report_totals(const int64_t counts[VERDICT_COUNT])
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
