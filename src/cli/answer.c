#include "cli/answer.h"

#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "config/save.h"
#include "report/record.h"

static void on_case(Result *result, const char *what, double progress, void *context)
{
    const Options *options = context;
    if (options->json)
        output_result(result, options);
    progress_show(progress, what);
}

SearchOptions answer_search_options(const Options *options)
{
    return (SearchOptions){options_for_run(options), options->budget, on_case, (void *)options};
}

bool answer_can_save(const Options *options)
{
    if (!options->save || !g_file_test(options->save, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(Error) error = NULL;
    error_set(&error, NOWHERE, "%s exists already", options->save);
    error_advise(&error, "give --save a new file's name");
    output_error(error);
    return false;
}

int answer_print(const Result *answer, const char *summary, json_t *extra, bool worth_saving,
                 const Options *options)
{
    json_auto_t *added = extra;
    progress_clear();
    if (options->json) {
        json_auto_t *record = record_from_result(answer);
        json_object_update(record, added);
        record_print(record, stdout);
    } else {
        output_result(answer, options);
        output_text("%s", summary);
    }
    g_autoptr(Error) error = NULL;
    if (options->save && worth_saving && !save_as(answer->origin, options->save, &error))
        return output_error(error);
    if (options->save && worth_saving && !options->json)
        output_text("Saved as %s.\n", options->save);
    int64_t counts[VERDICT_COUNT] = {0};
    counts[answer->verdict]++;
    return output_status(counts);
}
