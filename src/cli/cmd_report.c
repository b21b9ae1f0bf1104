#include "cli/command.h"

#include "cli/exports.h"
#include "cli/output.h"
#include "report/report.h"
#include "report/results_file.h"
#include "report/time_change.h"

static json_t *read_merged(char *const *paths, Error **error)
{
    json_auto_t *records = json_array();
    for (; *paths; paths++)
        if (!results_file_read(*paths, records, NULL, error))
            return NULL;
    return results_file_merge(records);
}

/* The key that a run of a copy of a kernel's source would have had with the original. */
static char *original_key(const json_t *record)
{
    json_auto_t *original = json_copy((json_t *)record);
    json_t *settings = json_object_get(record, "settings"), *kept = json_object(), *value;
    const char *key;
    json_object_foreach(settings, key, value)
    {
        if (!json_object_get(settings, "kernel.source") || !g_str_has_prefix(key, "kernel."))
            json_object_set(kept, key, value);
    }
    json_object_set_new(original, "settings", kept);
    return results_file_key(original, false);
}

/* Indexes the baseline's records. A case is matched with a record from the same kind of device if
 * there is one, and otherwise from another, so that devices can be compared too. */
static json_t *index_baseline(const json_t *records)
{
    json_t *by_key = json_object();
    size_t index;
    json_t *record;
    json_array_foreach(records, index, record)
    {
        g_autofree char *exact = results_file_key(record, true);
        g_autofree char *loose = results_file_key(record, false);
        json_object_set(by_key, exact, record);
        json_object_set(by_key, loose, record);
        g_autofree char *original = original_key(record);
        if (!json_object_get(by_key, original))
            json_object_set(by_key, original, record);
    }
    return by_key;
}

static const json_t *find_in_baseline(const json_t *by_key, const json_t *record)
{
    g_autofree char *exact = results_file_key(record, true);
    g_autofree char *loose = results_file_key(record, false);
    const json_t *found = json_object_get(by_key, exact);
    found = found ? found : json_object_get(by_key, loose);
    g_autofree char *original = found ? NULL : original_key(record);
    return found ? found : json_object_get(by_key, original);
}

static bool is_cpu_time(const json_t *record)
{
    return g_str_equal(record_text(json_object_get(record, "timing"), "clock"), "cpu");
}

static ShortString time_text(const json_t *record, double median)
{
    return text_short("%s%s", text_duration(median).text,
                      is_cpu_time(record) ? " of CPU time" : "");
}

static void print_contrast(const json_t *before, const json_t *record, Contrast contrast)
{
    output_text("%-9s %s  %s", record_text(json_object_get(record, "baseline"), "change"),
                record_text(record, "case"), record_text(record, "kernel"));
    if (contrast.change < CHANGE_UNTIMED)
        output_text("  %s to %s (%+.1f%%)", time_text(before, contrast.before).text,
                    time_text(record, contrast.after).text,
                    100 * (contrast.after / contrast.before - 1));
    if (before && record_verdict(before) != record_verdict(record))
        output_text("  was %s, now %s", record_text(before, "verdict"),
                    record_text(record, "verdict"));
    else if (record_verdict(record) != VERDICT_PASS)
        output_text("  %s", record_text(record, "verdict"));
    if (before && !g_str_equal(record_text(before, "model"), record_text(record, "model")))
        output_text("  (the baseline ran on %s)", record_text(before, "model"));
    if (before && time_change_other_engine(before, record))
        output_text("  (the baseline ran on the %s engine)",
                    time_change_other_engine(before, record));
    output_text("\n");
}

static bool has_profile(const json_t *record)
{
    return json_object_get(record, "profile") != NULL;
}

typedef struct {
    int64_t too_slow;
    int64_t risen;
    int64_t uncounted; /* cases that passed twice, and that --max-rise has no counts of */
} Regressions;

static void contrast_counts(const json_t *before, json_t *record, const Options *options,
                            Regressions *regressions)
{
    if (!has_profile(before) || !has_profile(record)) {
        regressions->uncounted += options->max_rise.any && record_verdict(before) == VERDICT_PASS &&
                                  record_verdict(record) == VERDICT_PASS;
        return;
    }
    json_t *earlier = count_change_earlier(before, record);
    json_t *risen = count_change_risen(before, record, &options->max_rise);
    regressions->risen += json_array_size(risen) > 0;
    json_object_update_new(json_object_get(record, "baseline"),
                           json_pack("{ss so so}", "change",
                                     json_object_size(earlier) ? "changed" : "same", "counts",
                                     earlier, "risen", risen));
}

static void contrast_with(const json_t *by_key, json_t *record, const Options *options,
                          Regressions *regressions)
{
    const json_t *before = find_in_baseline(by_key, record);
    Contrast contrast = time_change_contrast(before, record);
    bool too_slow = options->max_slowdown > 0 && contrast.change == CHANGE_SLOWER &&
                    contrast.after > contrast.before * (1 + options->max_slowdown / 100);
    json_object_set_new(record, "baseline",
                        json_pack("{ss sf sb}", "change", time_change_name(contrast.change),
                                  "median_us", contrast.before, "too_slow", too_slow));
    regressions->too_slow += too_slow;
    contrast_counts(before, record, options, regressions);
    if (options->json) {
        record_print(record, stdout);
        return;
    }
    print_contrast(before, record, contrast);
    if (has_profile(before) && has_profile(record)) {
        g_autofree char *changes = count_change_text(before, record, &options->max_rise);
        output_text("%s", changes);
    }
}

/* Adds them to the counts of verdicts. */
static void report_regressions(const Regressions *regressions, const Options *options,
                               int64_t counts[VERDICT_COUNT])
{
    if (regressions->too_slow && !options->json)
        printf("%s slower by more than %g%%\n", text_count(regressions->too_slow).text,
               options->max_slowdown);
    if (regressions->risen && !options->json)
        printf("%s with a count that rose over its limit\n", text_count(regressions->risen).text);
    counts[VERDICT_FAIL] += regressions->too_slow + regressions->risen;
    if (!regressions->uncounted)
        return;
    g_autoptr(Error) error = NULL;
    error_set(&error, NO_LOCATION, "--max-rise has no counts to compare in %s case%s",
              text_count(regressions->uncounted).text, text_plural(regressions->uncounted));
    error_advise(&error, "make both files with hiplens profile --json");
    output_error(error);
    counts[VERDICT_ERROR]++;
}

static void print_dropped(const json_t *earlier, const json_t *records)
{
    json_auto_t *by_key = index_baseline(records);
    size_t index;
    json_t *record;
    json_array_foreach(earlier, index, record)
    {
        if (!find_in_baseline(by_key, record))
            output_text("%-9s %s  %s\n", "gone", record_text(record, "case"),
                        record_text(record, "kernel"));
    }
}

/* Prints what is missing from the results. Each gap also becomes a record, so that the exported
 * reports do not look complete. */
static int64_t print_gaps(json_t *records)
{
    g_auto(GStrv) gaps = results_file_gaps(records);
    for (char **gap = gaps; *gap; gap++) {
        g_autoptr(Error) error = NULL;
        error_set(&error, NO_LOCATION, "%s", *gap);
        output_error(error);
        json_array_append_new(records, record_from_error("hiplens", error));
    }
    return g_strv_length(gaps);
}

static bool export_all(const json_t *records, const Options *options)
{
    g_autoptr(Error) error = NULL;
    Options exporting = *options;
    for (size_t i = 0; i < json_array_size(records); i++)
        exporting.profile |= has_profile(json_array_get(records, i));
    Exports *exports = exports_open(&exporting, &error);
    for (size_t i = 0; exports && i < json_array_size(records); i++)
        exports_add(exports, json_array_get(records, i), NULL);
    if (exports && exports_close(exports, &error))
        return true;
    output_error(error);
    return false;
}

int command_report(const Options *options)
{
    g_autoptr(Error) error = NULL;
    if ((options->max_slowdown > 0 || options->max_rise.any) && !options->baseline) {
        error_set(&error, NO_LOCATION, "%s needs --baseline",
                  options->max_rise.any ? "--max-rise" : "--max-slowdown");
        return output_error(error);
    }
    json_auto_t *records = read_merged(options->paths, &error);
    json_auto_t *earlier = read_merged((char *[]){(char *)options->baseline, NULL}, &error);
    if (error)
        return output_error(error);
    json_auto_t *by_key = index_baseline(earlier);
    int64_t counts[VERDICT_COUNT] = {0};
    Regressions regressions = {0};
    size_t index;
    json_t *record;
    json_array_foreach(records, index, record)
    {
        counts[record_verdict(record)]++;
        if (options->baseline)
            contrast_with(by_key, record, options, &regressions);
        else
            output_record(record, options);
    }
    g_autofree char *totals = report_totals(counts);
    if (!options->json) {
        print_dropped(earlier, records);
        puts(totals);
    }
    output_not_run(counts, options);
    report_regressions(&regressions, options, counts);
    counts[VERDICT_ERROR] += print_gaps(records);
    counts[VERDICT_ERROR] += !export_all(records, options);
    return output_status(counts, options);
}
