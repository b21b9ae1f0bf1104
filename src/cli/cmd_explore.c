#include "cli/command.h"

#include "bundle/opening.h"
#include "cli/cmd_new.h"
#include "cli/output.h"
#include "cli/saved_paths.h"
#include "cli/selection.h"
#include "config/load/catalog.h"
#include "tui/explorer.h"

/* The paths of a bundle's copies are long, and start with nothing that the user knows. */
static void shorten_labels(GPtrArray *catalog)
{
    for (guint i = 0; i < catalog->len; i++) {
        CatalogEntry *entry = catalog->pdata[i];
        if (entry->shipped)
            continue;
        g_free(entry->label);
        entry->label = g_strdup_printf("%s (unpacked)", strrchr(entry->path, '/') + 1);
    }
}

static int explore(const Options *options, const char *saved)
{
    json_auto_t *errors = json_array();
    g_autoptr(GPtrArray) catalog = selection_catalog(options, errors);
    if (json_array_size(errors))
        return STATUS_ERROR;
    if (options->bundle_folder)
        shorten_labels(catalog);
    ExplorerOptions explorer = {
        .catalog = catalog,
        .device = options->device,
        .case_id = options->case_id,
        .kernel = options->kernel,
        .settings = (const Setting *)options->settings->data,
        .setting_count = (int)options->settings->len,
        .saved = saved,
        .notes = options->notes,
        .runs_at_once = options->explore,
        .run = options_for_run(options),
    };
    g_autoptr(Error) error = NULL;
    return explorer_run(&explorer, &error) ? STATUS_PASSED : output_error(error);
}

int command_explore(const Options *options)
{
    const char *only = options->path_count == 1 ? options->paths[0] : "";
    if (options->bundle_folder) {
        int status = explore(options, only);
        g_autofree char *edits = bundle_describe_edits(options->bundle_folder);
        output_note(edits ? edits : "");
        return status;
    }
    if (saved_paths_is_results(only) || g_str_has_suffix(only, ".json")) {
        Options everything = *options;
        everything.paths++;
        everything.path_count = 0;
        return explore(&everything, only);
    }
    if (!new_is_source(only))
        return explore(options, NULL);
    g_autoptr(Error) error = NULL;
    g_autofree char *config = new_config_for(options->paths[0], options, &error);
    Options drafted = *options;
    drafted.paths = (char *[]){config, NULL};
    drafted.kernel = NULL;
    return config ? explore(&drafted, NULL) : output_error(error);
}
