#include "cli/saved_paths.h"

#include "base/paths.h"
#include "bundle/opening.h"
#include "bundle/unpack.h"
#include "report/results_file.h"

bool saved_paths_is_results(const char *path)
{
    return g_str_has_suffix(path, ".jsonl");
}

static bool is_same_file(const char *path, const char *other)
{
    g_autofree char *first = realpath(path, NULL), *second = other ? realpath(other, NULL) : NULL;
    return first && g_strcmp0(first, second) == 0;
}

static bool open_bundle(Options *options, char **path, bool explores, Error **error)
{
    if (is_same_file(*path, options->bundle))
        return error_set(error, NO_LOCATION, "--bundle would replace %s, which is being read",
                         *path);
    g_autofree char *place = explores ? paths_state("bundles") : paths_cache("bundles");
    g_autoptr(OpenBundle) bundle = bundle_open(*path, place, error);
    if (!bundle)
        return false;
    *path = (char *)g_intern_string(bundle->results);
    options->bundle_folder = g_intern_string(bundle->folder);
    g_autofree char *notes =
        g_strconcat(options->notes ? options->notes : "", bundle->notes->str, NULL);
    options->notes = g_intern_string(notes);
    return true;
}

static bool adopt_options(Options *options, const char *path, Error **error)
{
    json_auto_t *records = json_array();
    if (!results_file_read(path, records, NULL, error))
        return false;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const json_t *saved = json_object_get(record, "options");
        options->trace |= json_is_true(json_object_get(saved, "trace")) ||
                          json_is_true(json_object_get(record, "traced"));
        if (!options->has_engine && json_object_get(saved, "engine"))
            engine_choice_parse(record_text(saved, "engine"), &options->engine, NULL);
        if (!options->repeat)
            options->repeat = (int)CLAMP(record_integer(saved, "repeat"), 0, MAX_OPTION_COUNT);
        if (options->timeout <= 0)
            options->timeout = json_number_value(json_object_get(saved, "timeout"));
    }
    return true;
}

bool saved_paths_open(Options *options, bool runs, bool explores, Error **error)
{
    for (char **path = options->paths; *path; path++) {
        bool is_bundle = unpack_is_archive(*path);
        if (runs && options->path_count > 1 && (is_bundle || saved_paths_is_results(*path))) {
            error_set(error, NO_LOCATION, "%s has its own options, so it must be the only PATH",
                      *path);
            return error_advise(error, "give it a command of its own");
        }
        if (is_bundle && !open_bundle(options, path, explores, error))
            return false;
        if (runs && saved_paths_is_results(*path) && !adopt_options(options, *path, error))
            return false;
    }
    return true;
}
