#include "cli/command.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/selection.h"
#include "report/dump.h"
#include "report/prose.h"

/* Several cases get a folder each, named after their ids. */
static char *dump_folder(const Result *result, const Options *options, bool several)
{
    enum {
        LONGEST_NAME = 200
    };
    if (!several)
        return g_strdup(options->dump);
    const char *kernel = g_strcmp0(options->kernel, "all") == 0 ? result_kernel(result) : NULL;
    g_autofree char *name = g_strjoin("-", case_id(result->origin), kernel, NULL);
    g_strdelimit(name, "/", '_');
    if (*name == '.')
        *name = '_';
    if (strlen(name) <= LONGEST_NAME)
        return g_build_filename(options->dump, name, NULL);
    return g_strdup_printf("%s/%.*s-%08x", options->dump, LONGEST_NAME, name, g_str_hash(name));
}

int command_run(const Options *options)
{
    int64_t counts[VERDICT_COUNT] = {0};
    g_autoptr(GPtrArray) cases = selection_cases(options, &counts[VERDICT_ERROR]);
    g_autoptr(Runner) runner = runner_new(options->device);
    g_autoptr(Error) error = NULL;
    if (cases->len && !runner_start(runner, &error))
        return output_error(error);

    RunOptions run = options_for_run(options);
    bool dumped = true;
    for (guint i = 0; i < cases->len; i++) {
        progress_show((double)i / cases->len, case_id(cases->pdata[i]));
        g_autoptr(Result) result = runner_run(runner, cases->pdata[i], &run);
        counts[result->verdict]++;
        output_result(result, options);
        if (!options->dump || !dumped)
            continue;
        g_autofree char *folder = dump_folder(result, options, cases->len > 1);
        dumped = dump_result(result, folder, &error);
        if (!dumped)
            output_error(error);
    }
    if (cases->len > 1 && !options->json) {
        g_autofree char *totals = prose_totals(counts);
        puts(totals);
    }
    counts[VERDICT_ERROR] += !dumped;
    return output_status(counts);
}
