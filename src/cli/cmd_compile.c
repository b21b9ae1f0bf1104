#include "cli/command.h"

#include "base/hash.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "report/record.h"
#include "runner/compile_only.h"

#include <string.h>

static void print_record(const Case *selected, const char *arch, const CompiledCase *inspected,
                         const Error *error)
{
    json_auto_t *record = json_pack("{si so so so}", "schema", RECORD_SCHEMA, "name",
                                    record_string(config_name(case_config(selected))), "case",
                                    record_string(case_id(selected)), "arch", record_string(arch));
    const char *verdict = "compiled";
    if (error)
        verdict = error->kind == ERROR_UNSUPPORTED ? "unsupported" : "error";
    json_object_set_new(record, "verdict", json_string(verdict));
    if (error) {
        g_autofree char *reason = error_format(error);
        json_object_set_new(record, "reason", record_string(reason));
        record_print(record, stdout);
        return;
    }
    const Problem *problem = inspected->problem;
    json_object_set_new(record, "kernel", record_string(problem->choices[problem->chosen].name));
    json_t *entries = json_array();
    for (guint i = 0; i < inspected->inspections->len; i++) {
        const ResourceUsage *inspection = inspected->inspections->pdata[i];
        json_t *entry = json_pack("{so so so}", "entry", record_string(inspection->entry), "symbol",
                                  record_string(inspection->symbol), "compiler",
                                  record_string(inspection->compiler));
        for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
            if (inspection->resources[resource] >= 0)
                json_object_set_new(entry, resource_key(resource),
                                    json_integer(inspection->resources[resource]));
        json_object_set_new(entry, "language", json_string(inspection->language));
        json_object_set_new(entry, "assembly", record_string(inspection->assembly));
        json_array_append_new(entries, entry);
    }
    json_object_set_new(record, "entries", entries);
    record_print(record, stdout);
}

static void print_inspection(const ResourceUsage *inspection, const char *arch, bool assembly)
{
    output_text("%s for %s, by %s\n", inspection->entry, arch, inspection->compiler);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (inspection->resources[resource] >= 0)
            output_text("  %-30s %8s\n", resource_label(resource),
                        text_count(inspection->resources[resource]).text);
    if (assembly)
        output_text("\n%s\n\n", inspection->assembly);
}

/* Most of a config's cases differ only in their sizes, so what they share is printed once. Returns
 * the id of the first case that had this text, or NULL if that is this one. */
static const char *seen_in(GHashTable *seen, const Case *selected, const char *title,
                           const char *text)
{
    g_autofree char *both = g_strconcat(title, text, NULL);
    ShortString key = hash_key(both, strlen(both));
    const char *first = g_hash_table_lookup(seen, key.text);
    if (!first)
        g_hash_table_insert(seen, g_strdup(key.text), (char *)case_id(selected));
    return first;
}

static void print_failure(const Case *selected, const Error *error, const char *log,
                          GHashTable *seen)
{
    if (seen_in(seen, selected, error->message, log))
        return;
    g_autofree char *printable = text_printable(log);
    fflush(stdout);
    fputs(printable, stderr);
    output_error(error);
}

static void print_compiled(const Case *selected, const CompiledCase *inspected, const char *arch,
                           const Options *options, GHashTable *seen)
{
    for (guint i = 0; i < inspected->inspections->len; i++) {
        const ResourceUsage *inspection = inspected->inspections->pdata[i];
        const char *first = seen_in(seen, selected, inspection->entry, inspection->assembly);
        if (first)
            output_text("  %s is as in %s\n", inspection->entry, first);
        else
            print_inspection(inspection, arch, options->assembly);
    }
}

static void print_heading(const Case *selected, const CompiledCase *inspected, const Error *error)
{
    if (error)
        output_text("%s  %s\n", case_id(selected),
                    error->kind == ERROR_UNSUPPORTED ? "unsupported" : "error");
    else
        output_text("%s  %s\n", case_id(selected),
                    inspected->problem->choices[inspected->problem->chosen].name);
}

int command_compile(const Options *options)
{
    g_autoptr(Runner) runners = runner_new(options->device);
    json_auto_t *broken = json_array();
    int64_t compiled = 0, unsupported = 0;
    g_autoptr(GPtrArray) cases = selection_cases(options, broken);
    size_t errors = json_array_size(broken);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < cases->len; i++) {
        g_autoptr(Error) error = NULL;
        Runner *runner = runner_on(runners, case_device(cases->pdata[i], options->device));
        const DeviceInfo *info = options->arch ? NULL : runner_start(runner, &error);
        if (error) {
            error_advise(&error, "name a target, as in --arch gfx942");
            return output_error(error);
        }
        g_autofree char *arch = g_strdup(info ? info->arch : options->arch);
        Device *device = runner_device(runner);
        g_autoptr(CompiledCase) inspected =
            compile_only_case(device, cases->pdata[i], arch, &error);
        g_autofree char *log = device_take_log(device);
        compiled += !error;
        errors += error && error->kind != ERROR_UNSUPPORTED;
        if (error && error->kind == ERROR_UNSUPPORTED) {
            error_prefix(&error, "unsupported on %s: ", arch);
            unsupported++;
        }
        if (options->json)
            print_record(cases->pdata[i], arch, inspected, error);
        else if (cases->len > 1)
            print_heading(cases->pdata[i], inspected, error);
        if (error)
            print_failure(cases->pdata[i], error, log, seen);
        else if (!options->json)
            print_compiled(cases->pdata[i], inspected, arch, options, seen);
    }
    if (unsupported && !options->json)
        output_text("%s of %s case%s did not compile (unsupported).\n",
                    text_count(unsupported).text, text_count(cases->len).text,
                    text_plural(cases->len));
    errors += unsupported && options->fail_unsupported;
    return errors || !compiled ? STATUS_ERROR : STATUS_PASSED;
}
