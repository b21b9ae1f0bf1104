#include "cli/command.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/search_output.h"
#include "cli/selection.h"
#include "report/record.h"
#include "search/shrink.h"

/* The first case that fails, or else the last. Counts the unsupported ones before it. */
static Case *starting_case(Runner *runner, const GPtrArray *cases, const Options *options,
                           int64_t *unsupported)
{
    RunOptions run = options_for_run(options);
    run.timing = false;
    run.verdict_only = true;
    guint index = 0;
    for (; index + 1 < cases->len; index++) {
        progress_show((double)index / cases->len, case_id(cases->pdata[index]));
        Runner *own = runner_on(runner, case_device(cases->pdata[index], options->device));
        g_autoptr(Result) result = runner_run(own, cases->pdata[index], &run);
        if (result->verdict == VERDICT_FAIL || result->verdict == VERDICT_FAULT)
            break;
        *unsupported += result->verdict == VERDICT_UNSUPPORTED;
    }
    return cases->pdata[index];
}

static json_t *neighbour_record(const Shrunk *shrunk)
{
    if (!shrunk->neighbour)
        return json_null();
    g_autofree char *command = result_reproduce(shrunk->neighbour, shrunk->answer->device.name,
                                                shrunk->answer->engine_choice);
    return json_pack("{so so}", "difference", record_string(shrunk->difference), "reproduce",
                     record_string(command));
}

int command_shrink(const Options *options)
{
    json_auto_t *errors = json_array();
    g_autoptr(GPtrArray) cases = selection_cases(options, errors);
    if (json_array_size(errors) || cases->len == 0 || !search_output_can_save(options))
        return STATUS_ERROR;
    g_autoptr(Runner) runner = runner_new(options->device);
    SearchOptions search = search_output_search_options(options);
    int64_t unsupported = 0;
    Case *start = starting_case(runner, cases, options, &unsupported);
    g_autoptr(Shrunk) shrunk =
        shrink_run(runner_on(runner, case_device(start, options->device)), start, &search);
    g_autofree char *summary = shrink_describe(shrunk);
    json_t *extra =
        json_pack("{so sb}", "neighbour", neighbour_record(shrunk), "complete", shrunk->complete);
    int status = search_output_print(shrunk->answer, summary, extra, shrunk->failed, options);
    if (unsupported && !options->json)
        output_text("%s earlier case%s did not run (unsupported).\n", text_count(unsupported).text,
                    text_plural(unsupported));
    return status == STATUS_PASSED && unsupported && options->fail_unsupported ? STATUS_ERROR
                                                                               : status;
}
