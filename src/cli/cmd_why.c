#include "cli/command.h"

#include "cli/exports.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/selection.h"
#include "report/origin_record.h"
#include "report/why_record.h"
#include "run/traced_run.h"
#include "verify/axis_names.h"
#include "why/why.h"

static void show_stage(const char *stage, void *context)
{
    progress_show(*(const double *)context, stage);
}

static void show_suspects(const Explanation *explanation, void *context G_GNUC_UNUSED)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < explanation->suspects->len; i++)
        g_string_append_printf(
            lines, "%s %s", i ? "," : "",
            trace_line_text(g_array_index(explanation->suspects, Suspect, i).location).text);
    progress_clear();
    if (lines->len)
        output_text("  suspects before any edit is tried:%s\n", lines->str);
    fflush(stdout);
}

/* Without --element it is the first wrong one, of the small case if the given one is large. NULL
 * with no error if there is none. */
static Origin *find_origin(Runner *runner, const Explanation *explanation, const char *element,
                           const RunOptions *options, Error **error)
{
    const Result *result = explanation->result;
    if (!result->outputs->len)
        return NULL;
    if (element) {
        const TensorSpec *spec = NULL;
        int64_t flat = 0;
        return axis_parse_element(result->problem, element, &spec, &flat, error)
                   ? runner_origin(runner, result, spec->name, flat, options, error)
                   : NULL;
    }
    if (explanation->small && !traced_run_is_small(&(Session){.problem = result->problem}))
        result = explanation->small;
    const ReplayRequest first = runner_default_replay(result);
    return first.choice == REPLAY_WRITER
               ? runner_origin(runner, result, first.tensor, first.flat, options, error)
               : NULL;
}

static void add_origin(json_t *record, const Origin *origin, const Result *result,
                       const Error *error)
{
    g_autofree char *reason = error ? error_format(error) : NULL;
    if (error)
        json_object_set_new(record, "origin", json_pack("{so}", "error", record_string(reason)));
    if (!origin)
        return;
    json_t *own = origin_record(origin);
    json_object_set_new(own, "shrunk",
                        json_boolean(origin->replay->problem->origin != result->origin));
    json_object_set_new(record, "origin", own);
}

/* As text, the symptoms are printed at once, and the suspects when they are known. */
static Verdict explain(Runner *runner, Case *selected, const Options *options, Exports *exports,
                       double progress)
{
    WhyOptions why = {.run = options_for_run(options),
                      .no_repair = options->no_repair,
                      .on_search = options->json ? NULL : show_suspects};
    why.run.timing = false;
    why.run.on_stage = show_stage;
    why.run.context = &progress;
    g_autoptr(Result) result = runner_run(runner, selected, &why.run);
    if (!options->json)
        output_result(result, options);
    g_autoptr(Error) error = NULL;
    if (options->element && result->problem &&
        !axis_parse_element(result->problem, options->element, &(const TensorSpec *){NULL},
                            &(int64_t){0}, &error)) {
        error_prefix(&error, "--element: ");
        output_error(error);
        json_auto_t *refusal = record_from_error(case_id(selected), error);
        exports_add(exports, refusal, NULL);
        return VERDICT_ERROR;
    }
    g_autoptr(Explanation) explanation = why_explain(runner, result, &why);
    json_auto_t *record = why_record(explanation);
    g_autoptr(Origin) origin = find_origin(runner, explanation, options->element, &why.run, &error);
    add_origin(record, origin, result, error);
    exports_add(exports, record, result);
    progress_clear();
    if (options->json) {
        output_record(record, options);
    } else {
        g_autoptr(GString) text = g_string_new(NULL);
        origin_record_append_text(text, json_object_get(record, "origin"));
        why_record_append_text(text, record);
        output_text("%s", text->str);
        if (result->verdict == VERDICT_PASS && !why_has_fault(result))
            output_text("  Nothing fails here; `hiplens audit` looks for a case that does.\n");
    }
    return error && options->element ? VERDICT_ERROR : result->verdict;
}

int command_why(const Options *options)
{
    g_autoptr(Error) error = NULL;
    Exports *exports = exports_open(options, &error);
    if (!exports)
        return output_error(error);
    json_auto_t *unread = json_array();
    g_autoptr(GPtrArray) cases = selection_cases(options, unread);
    for (size_t i = 0; i < json_array_size(unread); i++)
        exports_add(exports, json_array_get(unread, i), NULL);
    int64_t counts[VERDICT_COUNT] = {[VERDICT_ERROR] = (int64_t)json_array_size(unread)};
    g_autoptr(Runner) runner = runner_new(options->device);
    for (guint i = 0; i < cases->len; i++) {
        Runner *own = runner_on(runner, case_device(cases->pdata[i], options->device));
        counts[explain(own, cases->pdata[i], options, exports, (double)i / cases->len)]++;
    }
    output_not_run(counts, options);
    if (!exports_close(exports, &error)) {
        output_error(error);
        counts[VERDICT_ERROR]++;
    }
    return output_status(counts, options);
}
