#include "cli/command.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/search_output.h"
#include "cli/selection.h"
#include "search/ranking.h"

enum {
    FINALISTS = 3
};

typedef struct {
    const Options *options;
    Runner *runner;
    GPtrArray *ranking;
    bool by_count; /* else by time */
    Metric metric;
} Tuning;

/* The emulator's times are CPU times, so there a count is the default. Only the machine engine
 * counts. */
static bool choose_measure(Tuning *tuning, const DeviceInfo *device, Error **error)
{
    const char *rank = tuning->options->rank;
    if (!rank) {
        tuning->by_count = device->emulated && tuning->options->engine != ENGINE_SOURCE;
        tuning->metric = METRIC_INSTRUCTIONS;
        return true;
    }
    tuning->by_count = !g_str_equal(rank, "time");
    return !tuning->by_count || metric_find(rank, &tuning->metric, error) ||
           error_prefix(error, "--rank: ");
}

static Result *run_ranked(const Tuning *tuning, Case *selected)
{
    RunOptions run = options_for_run(tuning->options);
    run.verdict_only = true;
    run.profile = tuning->by_count;
    /* Scripts read a case's time, whatever ranks it. */
    run.timing = !tuning->by_count || tuning->options->json;
    Result *result = runner_run(tuning->runner, selected, &run);
    if (tuning->by_count)
        ranking_add_counted(tuning->ranking, result, tuning->metric);
    else
        ranking_add(tuning->ranking, result);
    if (tuning->options->json || result->verdict == VERDICT_ERROR)
        output_result(result, tuning->options);
    return result;
}

/* A column for the count that ranks them, one for each other main count, and the occupancy. With no
 * `ranked`, the columns' headings. */
static ShortString count_columns(Metric metric, const Ranked *ranked)
{
    const Metric shown[] = {metric, METRIC_INSTRUCTIONS, METRIC_LDS_CONFLICTS,
                            METRIC_GLOBAL_BYTES_MOVED};
    ShortString columns = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        const char *key = metric_key(shown[i]);
        if (i == 0 || shown[i] != metric)
            columns = text_short("%s %*s", columns.text, (int)MAX(strlen(key), 13),
                                 ranked ? text_count(ranked->counts.of[shown[i]]).text : key);
    }
    return text_short("%s %5s", columns.text, ranked ? text_count(ranked->waves).text : "waves");
}

static ShortString time_columns(const Ranked *ranked, const Ranked *best)
{
    return text_short(" %9s +/-%4.1f%% %5.2fx", text_duration(ranked->median).text,
                      50 * ranked->spread, ranked->median / best->median);
}

static void print_table(const Tuning *tuning)
{
    const GPtrArray *ranking = tuning->ranking;
    const ShortString headings = count_columns(tuning->metric, NULL);
    const int width = tuning->by_count ? 3 + (int)strlen(headings.text) : 29;
    const char *tensors = NULL;
    for (guint i = 0; i < ranking->len; i++) {
        const Ranked *ranked = ranking->pdata[i];
        bool starts_group = g_strcmp0(tensors, ranked->tensors) != 0 && *ranked->tensors;
        if (starts_group && tuning->by_count)
            output_text("%s\n   %s\n", ranked->tensors, headings.text);
        else if (starts_group)
            output_text("%s%s\n", ranked->tensors, ranked->emulated ? " (CPU times)" : "");
        tensors = ranked->tensors;
        int rank = ranking_place(ranking, i);
        ShortString figures = text_short("    %s", verdict_name(ranked->verdict));
        if (rank)
            figures = text_short("%3d%s", rank,
                                 tuning->by_count
                                     ? count_columns(tuning->metric, ranked).text
                                     : time_columns(ranked, ranking->pdata[i + 1 - rank]).text);
        output_text("%-*s  %s  %s\n", width, figures.text, case_label(ranked->origin),
                    ranked->kernel);
    }
}

/* The fastest of many noisy timings is also the luckiest, so the fastest few are timed again.
 * Counts have no noise. Returns each group's winner. */
static GPtrArray *run_final(const Tuning *tuning)
{
    const GPtrArray *ranking = tuning->ranking;
    const int finalists = tuning->by_count ? 1 : FINALISTS;
    g_autoptr(GPtrArray) leaders = g_ptr_array_new_with_free_func((GDestroyNotify)case_unref);
    for (guint i = 0; i < ranking->len; i++)
        if (ranking_place(ranking, i) > 0 && ranking_place(ranking, i) <= finalists)
            g_ptr_array_add(leaders, case_ref(((Ranked *)ranking->pdata[i])->origin));
    g_autoptr(GHashTable) results =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)result_unref);
    for (guint i = 0; i < leaders->len; i++) {
        progress_show(1, "running the leaders again");
        g_hash_table_insert(results, leaders->pdata[i], run_ranked(tuning, leaders->pdata[i]));
    }
    GPtrArray *winners = g_ptr_array_new_with_free_func((GDestroyNotify)result_unref);
    for (guint i = 0; i < ranking->len;) {
        Case *selected = ((Ranked *)ranking->pdata[i])->origin;
        Result *result = g_hash_table_lookup(results, selected);
        bool first = ranking_place(ranking, i++) == 1;
        if (first && result) {
            g_ptr_array_add(winners, result_ref(result));
        } else if (first) {
            /* The finalists' new times fell behind this case's, so it is timed again too. */
            g_hash_table_insert(results, selected, run_ranked(tuning, selected));
            g_ptr_array_set_size(winners, 0);
            i = 0;
        }
    }
    return winners;
}

static char *winner_summary(const Tuning *tuning, const Result *winner)
{
    g_autofree char *command = result_command(winner, NULL);
    if (tuning->by_count)
        return g_strdup_printf("The ranking is by %s: a count, not a time. --rank takes another.\n"
                               "Of those that pass, this has the fewest: %s\n",
                               metric_key(tuning->metric), command);
    return g_strdup_printf(
        winner->device.emulated
            ? "The emulator's times are CPU times, which say nothing of speed on a GPU.\n"
              "Of those that pass, this took the least CPU time: %s\n"
            : "The fastest that passes: %s\n",
        command);
}

static int print_winners(const Tuning *tuning, const GPtrArray *winners)
{
    const Options *options = tuning->options;
    bool savable = winners->len == 1;
    int status = STATUS_PASSED;
    for (guint i = 0; i < winners->len; i++) {
        g_autofree char *summary = winner_summary(tuning, winners->pdata[i]);
        status |=
            search_output_print(winners->pdata[i], summary,
                                json_pack("{sb ss}", "winner", true, "ranked_by",
                                          tuning->by_count ? metric_key(tuning->metric) : "time"),
                                savable, options);
    }
    if (savable || !options->save)
        return status;
    g_autoptr(Error) error = NULL;
    error_set(&error, NO_LOCATION,
              "nothing was saved: the sweep has %u different problems, each with its own winner",
              winners->len);
    error_advise(&error, "use --set to fix the sizes, so that one problem remains");
    return output_error(error);
}

int command_tune(const Options *options)
{
    int64_t counts[VERDICT_COUNT] = {0};
    json_auto_t *errors = json_array();
    g_autoptr(GPtrArray) cases = selection_cases(options, errors);
    if (json_array_size(errors) || cases->len == 0 || !search_output_can_save(options))
        return STATUS_ERROR;
    /* Only cases on one device can be ranked. */
    g_autoptr(Runner) runner = runner_new(case_device(cases->pdata[0], options->device));
    g_autoptr(Error) error = NULL;
    g_autoptr(GPtrArray) ranking = ranking_new();
    Tuning tuning = {.options = options, .runner = runner, .ranking = ranking};
    const DeviceInfo *device = runner_start(runner, &error);
    if (!device || !choose_measure(&tuning, device, &error))
        return output_error(error);
    for (guint i = 0; i < cases->len; i++) {
        progress_show((double)i / cases->len, case_id(cases->pdata[i]));
        g_autoptr(Result) result = run_ranked(&tuning, cases->pdata[i]);
        counts[result->verdict]++;
    }
    g_autoptr(GPtrArray) winners = run_final(&tuning);
    progress_clear();
    if (!options->json)
        print_table(&tuning);
    output_not_run(counts, options);
    if (winners->len) {
        int status = print_winners(&tuning, winners);
        return counts[VERDICT_UNSUPPORTED] && options->fail_unsupported ? STATUS_ERROR : status;
    }
    error_set(&error, NO_LOCATION, "no case passed, so there is no winner");
    output_error(error);
    return output_status(counts, options) == STATUS_FAILED ? STATUS_FAILED : STATUS_ERROR;
}
