#include "cli/selection.h"

#include "cli/output.h"
#include "cli/saved_paths.h"
#include "config/load/catalog.h"
#include "report/results_file.h"
#include "report/saved_device.h"

static void report(const Options *options, const char *name, const Error *error, json_t *errors)
{
    json_t *record = record_from_error(name, error);
    json_array_append_new(errors, record);
    if (options->json)
        record_print(record, stdout);
    output_error(error);
}

static json_t *read_results(const char *path, Error **error)
{
    json_auto_t *records = json_array();
    return results_file_read(path, records, NULL, error) ? results_file_merge(records) : NULL;
}

static bool add_configs_of_results(GPtrArray *catalog, const char *path, Error **error)
{
    json_auto_t *records = read_results(path, error);
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const char *config = record_text(json_array_get(records, i), "config");
        if (*config && g_hash_table_add(added, (char *)config) &&
            !catalog_add(catalog, config, error))
            return false;
    }
    return g_hash_table_size(added) ||
           error_set(error, NO_LOCATION, "no result in %s names a config", path);
}

GPtrArray *selection_catalog(const Options *options, json_t *errors)
{
    GPtrArray *catalog = catalog_new();
    if (options->path_count == 0)
        catalog_add_defaults(catalog);
    for (char **path = options->paths; *path; path++) {
        g_autoptr(Error) error = NULL;
        if (!(saved_paths_is_results(*path) ? add_configs_of_results : catalog_add)(catalog, *path,
                                                                                    &error))
            report(options, *path, error, errors);
    }
    return catalog;
}

GPtrArray *selection_configs(const Options *options, json_t *errors)
{
    g_autoptr(GPtrArray) catalog = selection_catalog(options, errors);
    GPtrArray *configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_unref);
    for (guint i = 0; i < catalog->len; i++) {
        const CatalogEntry *entry = catalog->pdata[i];
        g_autoptr(Error) error = NULL;
        GPtrArray *documents = config_load(entry->path, &error);
        if (documents)
            g_ptr_array_extend_and_steal(configs, documents);
        else
            report(options, entry->label, error, errors);
    }
    return configs;
}

/* The part after the config's name is enough. */
static bool has_id(const Case *selected, const char *id)
{
    const char *whole = case_id(selected);
    const char *colon = strchr(whole, ':');
    return g_str_equal(whole, id) || (colon && g_str_equal(colon + 1, id));
}

static void add_each_kernel(GPtrArray *cases, Case *selected)
{
    g_auto(GStrv) names = case_kernel_names(selected);
    if (g_strv_length(names) <= 1) {
        g_ptr_array_add(cases, case_ref(selected));
        return;
    }
    for (char **name = names; *name; name++)
        g_ptr_array_add(cases, case_with_kernel(selected, *name));
}

static void add_case(GPtrArray *cases, Case *plain, const Options *options)
{
    if (options->case_id && !has_id(plain, options->case_id))
        return;
    g_autoptr(Case) selected = case_ref(plain);
    for (guint i = 0; i < options->settings->len; i++) {
        Setting setting = g_array_index(options->settings, Setting, i);
        g_autoptr(Case) before = selected;
        selected = case_with(before, setting.key, setting.value);
    }
    /* The earlier case that a saved one repeats may not have been saved. */
    if (!options->case_id && !case_saved_device(selected) && case_is_repeat(selected))
        return;
    if (g_strcmp0(options->kernel, "all") == 0)
        add_each_kernel(cases, selected);
    else if (options->kernel)
        g_ptr_array_add(cases, case_with_kernel(selected, options->kernel));
    else
        g_ptr_array_add(cases, case_ref(selected));
}

void selection_add_cases(GPtrArray *cases, Config *config, const Options *options)
{
    for (int64_t index = 0; index < config_case_count(config); index++) {
        g_autoptr(Case) plain = case_new(config, index);
        add_case(cases, plain, options);
    }
}

/* Each case, under its `config` and its `case` as a record gives them. */
static GHashTable *index_cases(const GPtrArray *configs)
{
    GHashTable *cases =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)case_unref);
    for (guint i = 0; i < configs->len; i++) {
        Config *config = configs->pdata[i];
        const char *name =
            config_builtin_name(config) ? config_builtin_name(config) : config_path(config);
        for (int64_t index = 0; index < config_case_count(config); index++) {
            Case *plain = case_new(config, index);
            g_hash_table_insert(cases, g_strjoin("\n", name, case_id(plain), NULL), plain);
        }
    }
    return cases;
}

static void add_saved_cases(GPtrArray *cases, const GPtrArray *configs, const Options *options,
                            json_t *errors)
{
    json_auto_t *records = read_results(options->paths[0], NULL);
    g_autoptr(GHashTable) known = index_cases(configs);
    const char *note = NULL;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const char *id = record_text(record, "case");
        g_autofree char *key = g_strjoin("\n", record_text(record, "config"), id, NULL);
        const Case *plain = g_hash_table_lookup(known, key);
        if (plain) {
            g_autoptr(Case) saved =
                results_file_case(record, plain, saved_device_choose(record, &note));
            add_case(cases, saved, options);
        } else if (!options->case_id) {
            g_autoptr(Error) error = NULL;
            error_set(&error, NO_LOCATION, "no config has the saved case '%s'", id);
            report(options, id, error, errors);
        }
    }
    if (note && !options->device)
        output_note(note);
}

static void report_unknown_case(const GPtrArray *configs, const Options *options, json_t *errors)
{
    enum {
        MAX_SUGGESTED = 2000
    };
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0, count = 0; i < configs->len; i++) {
        for (int64_t index = 0;
             index < config_case_count(configs->pdata[i]) && count++ < MAX_SUGGESTED; index++) {
            g_autoptr(Case) candidate = case_new(configs->pdata[i], index);
            g_strv_builder_add(builder, case_id(candidate));
        }
    }
    g_auto(GStrv) ids = g_strv_builder_end(builder);
    g_autoptr(Error) error = NULL;
    error_set(&error, NO_LOCATION, "no case has the id '%s'", options->case_id);
    const char *nearest = text_nearest(options->case_id, (const char *const *)ids);
    if (nearest)
        error_advise(&error, "did you mean '%s'?", nearest);
    else
        error_advise(&error, "`hiplens list --cases PATH` shows the ids");
    report(options, options->case_id, error, errors);
}

GPtrArray *selection_cases(const Options *options, json_t *errors)
{
    g_autoptr(GPtrArray) configs = selection_configs(options, errors);
    GPtrArray *cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_unref);
    bool is_saved = options->path_count == 1 && saved_paths_is_results(options->paths[0]);
    if (is_saved && !json_array_size(errors))
        add_saved_cases(cases, configs, options, errors);
    for (guint i = 0; !is_saved && i < configs->len; i++)
        selection_add_cases(cases, configs->pdata[i], options);
    if (options->case_id && configs->len && cases->len == 0)
        report_unknown_case(configs, options, errors);
    return cases;
}
