#include "cli/command.h"

#include "cli/output.h"
#include "cli/selection.h"
#include "report/record.h"

/* Resolves the case with each of its kernels, unless one was chosen. */
static bool check_case(Case *selected, const Options *options, Error **error)
{
    Target target = device_target_named(case_device(selected, NULL));
    g_autoptr(Problem) problem = problem_resolve(selected, &target, error);
    if (!problem)
        return false;
    const Error *unsupported = problem->choices[problem->chosen].unsupported;
    if (unsupported && options->fail_unsupported) {
        *error = error_copy(unsupported);
        return error_prefix(error, "unsupported on %s: ", target.arch);
    }
    /* A setting may name a key that only the chosen kernel has. */
    bool only_chosen = case_kernel(selected) || case_setting_count(selected);
    for (int i = 0; !only_chosen && i < problem->choice_count; i++) {
        if (i == problem->chosen || problem->choices[i].unsupported)
            continue;
        g_autoptr(Case) other = case_with_kernel(selected, problem->choices[i].name);
        g_autoptr(Problem) resolved = problem_resolve(other, &target, error);
        if (!resolved)
            return false;
    }
    return true;
}

static void print_outcome(const Case *selected, const Error *error, const Options *options)
{
    json_auto_t *record = json_pack("{si so so sb}", "schema", RECORD_SCHEMA, "name",
                                    record_string(config_name(case_config(selected))), "case",
                                    record_string(case_id(selected)), "valid", !error);
    g_autofree char *reason = error ? error_format(error) : NULL;
    if (reason)
        json_object_set_new(record, "reason", record_string(reason));
    if (options->json)
        record_print(record, stdout);
}

int command_check(const Options *options)
{
    json_auto_t *errors = json_array();
    g_autoptr(GPtrArray) cases = selection_cases(options, errors);
    /* One mistake is printed once, however many cases share it. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int64_t valid = 0;
    for (guint i = 0; i < cases->len; i++) {
        Case *selected = cases->pdata[i];
        g_autoptr(Error) error = NULL;
        valid += check_case(selected, options, &error);
        print_outcome(selected, error, options);
        if (!error)
            continue;
        if (!g_hash_table_add(seen, error_format(error)))
            continue;
        if (config_case_count(case_config(selected)) > 1)
            error_prefix(&error, "in the case %s: ", case_id(selected));
        output_error(error);
    }
    if (!options->json && cases->len)
        printf("%s of %s case%s valid\n", text_count(valid).text, text_count(cases->len).text,
               text_plural(cases->len));
    return json_array_size(errors) || valid < cases->len || !cases->len ? STATUS_ERROR
                                                                        : STATUS_PASSED;
}
