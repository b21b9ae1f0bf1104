#include "cli/search_output.h"

#include "cli/command.h"
#include "cli/exports.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "config/edit/save.h"
#include "report/record.h"

static void on_case(Result *result, const Attempt *attempt, void *context)
{
    const Options *options = context;
    if (options->json) {
        json_auto_t *record = record_from_result(result);
        json_object_set_new(record, "tried", record_string(attempt->what));
        if (attempt->excuse)
            json_object_set_new(record, "excuse", record_string(attempt->excuse));
        output_record(record, options);
    }
    progress_show(attempt->progress, attempt->what);
}

SearchOptions search_output_search_options(const Options *options)
{
    return (SearchOptions){.run = options_for_run(options),
                           .budget = options->budget,
                           .on_case = on_case,
                           .context = (void *)options};
}

bool search_output_can_save(const Options *options)
{
    if (!options->save || !g_file_test(options->save, G_FILE_TEST_EXISTS))
        return exports_can_share(options);
    g_autoptr(Error) error = NULL;
    error_set(&error, NO_LOCATION, "%s exists already", options->save);
    error_advise(&error, "give --save the name of a file that does not exist yet");
    output_error(error);
    return false;
}

/* The saved config records neither the device nor the run's options, so the message repeats them:
 * the answer may depend on both. */
static bool save(const Result *answer, const Options *options)
{
    g_autoptr(Error) error = NULL;
    Target target = device_target(&answer->device);
    if (!save_as(answer->origin, &target, options->save, &error)) {
        output_error(error);
        return false;
    }
    ShortString engine = text_short(" --engine %s", engine_choice_names[answer->engine_choice]);
    if (!options->json)
        output_text("Saved as %s; run it with --device %s%s%s%s.\n", options->save,
                    answer->device.name, answer->engine_choice == ENGINE_AUTO ? "" : engine.text,
                    answer->traced ? " --trace" : "",
                    answer->repeat > 1 ? text_short(" --repeat %d", answer->repeat).text : "");
    return true;
}

int search_output_print(const Result *answer, const char *summary, json_t *extra, bool worth_saving,
                        const Options *options)
{
    json_auto_t *added = extra;
    progress_clear();
    json_auto_t *record = record_from_result(answer);
    json_object_update(record, added);
    if (options->json) {
        record_print(record, stdout);
    } else {
        output_record(record, options);
        output_text("%s", summary);
    }
    bool exported = exports_write(options, record, answer);
    if ((options->save && worth_saving && !save(answer, options)) || !exported)
        return STATUS_ERROR;
    int64_t counts[VERDICT_COUNT] = {0};
    counts[answer->verdict]++;
    return output_status(counts, options);
}
