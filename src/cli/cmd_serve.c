/* Runs one case for each line of JSON on standard input, and keeps the workers between them. The
 * Python package is its client. */
#include "cli/command.h"

#include "cli/selection.h"
#include "cli/shape_fit.h"
#include "config/load/catalog.h"
#include "report/dump.h"
#include "report/record.h"
#include "report/report.h"

#include <errno.h>
#include <unistd.h>

/* The options borrow the request's strings. */
static bool read_request(json_t *request, Options *options, const char **config, Error **error)
{
    const char *folder = ".", *engine = g_getenv("HIPLENS_ENGINE");
    json_t *settings = NULL, *shapes = NULL;
    int trace = false, timing = false;
    json_error_t failure;
    if (json_unpack_ex(request, &failure, JSON_STRICT,
                       "{s:s s?s s?o s?s s?s s?s s?s s?b s?b s?F s?s s?o}", "config", config,
                       "folder", &folder, "settings", &settings, "case", &options->case_id,
                       "kernel", &options->kernel, "device", &options->device, "engine", &engine,
                       "trace", &trace, "timing", &timing, "timeout", &options->timeout, "dump",
                       &options->dump, "shapes", &shapes) != 0)
        return error_set(error, NO_LOCATION, "bad request: %s", failure.text);
    options->trace = trace;
    options->no_timing = !timing;
    const char *key;
    json_t *value;
    bool valid = !settings || json_is_object(settings);
    json_object_foreach(settings, key, value)
    {
        valid &= json_is_string(value);
        g_array_append_val(options->settings,
                           ((Setting){.key = key, .value = json_string_value(value)}));
    }
    if (!valid)
        return error_set(error, NO_LOCATION, "bad request: settings maps keys to strings");
    if (chdir(folder) != 0)
        return error_set(error, NO_LOCATION, "cannot enter %s: %s", folder, g_strerror(errno));
    return !engine || !*engine || engine_choice_parse(engine, &options->engine, error);
}

static Case *find_case(const char *path, const Options *options, Error **error)
{
    g_autoptr(GPtrArray) catalog = catalog_new();
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_unref);
    if (!catalog_add(catalog, path, error))
        return NULL;
    for (guint i = 0; i < catalog->len; i++) {
        g_autoptr(GPtrArray) configs =
            config_load(((const CatalogEntry *)catalog->pdata[i])->path, error);
        if (!configs)
            return NULL;
        for (guint n = 0; n < configs->len; n++)
            selection_add_cases(cases, configs->pdata[n], options);
    }
    if (cases->len == 1)
        return case_ref(cases->pdata[0]);
    error_set(error, NO_LOCATION, "%u cases of %s match, and a request runs one", cases->len, path);
    error_advise(error, "give its case and its kernel; `hiplens list --cases PATH` shows the ids");
    return NULL;
}

static json_t *answer(Runner *runner, const char *line, size_t length, Error **error)
{
    json_error_t failure;
    json_auto_t *request = json_loadb(line, length, 0, &failure);
    if (!request) {
        error_set(error, NO_LOCATION, "bad request: %s", failure.text);
        return NULL;
    }
    g_auto(Options) options = {.settings = g_array_new(FALSE, FALSE, sizeof(Setting))};
    const char *path = NULL;
    g_autoptr(Case) found =
        read_request(request, &options, &path, error) ? find_case(path, &options, error) : NULL;
    if (!found)
        return NULL;
    g_autoptr(Case) selected = shape_fit(found, json_object_get(request, "shapes"));
    RunOptions run = options_for_run(&options);
    g_autoptr(Result) result =
        runner_run(runner_on(runner, case_device(selected, options.device)), selected, &run);
    if (options.dump && !dump_result(result, options.dump, error))
        return NULL;
    return record_from_result(result);
}

int command_serve(const Options *options G_GNUC_UNUSED)
{
    g_autoptr(Runner) runner = runner_new(NULL);
    g_autofree char *line = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, stdin)) > 0;) {
        g_autoptr(Error) error = NULL;
        json_auto_t *record = answer(runner, line, (size_t)length, &error);
        if (!record)
            record = record_from_error("serve", error);
        g_autofree char *report = report_record(record, false);
        json_object_set_new(record, "report", record_string(report));
        record_print(record, stdout);
    }
    return STATUS_PASSED;
}
