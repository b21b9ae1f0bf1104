#include "cli/command.h"

#include "cli/output.h"
#include "cli/selection.h"
#include "tui/explorer.h"

int command_explore(const Options *options)
{
    json_auto_t *errors = json_array();
    g_autoptr(GPtrArray) catalog = selection_catalog(options, errors);
    if (json_array_size(errors))
        return STATUS_ERROR;
    ExplorerOptions explorer = {
        .catalog = catalog,
        .device = options->device,
        .case_id = options->case_id,
        .kernel = options->kernel,
        .settings = (const Setting *)options->settings->data,
        .setting_count = (int)options->settings->len,
        .run = options_for_run(options),
    };
    g_autoptr(Error) error = NULL;
    return explorer_run(&explorer, &error) ? STATUS_PASSED : output_error(error);
}
