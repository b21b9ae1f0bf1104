#include "cli/command.h"

#include "cli/search_output.h"
#include "cli/selection.h"
#include "report/record.h"
#include "search/audit.h"

static json_t *coverage_record(const Audit *audit)
{
    json_t *families = json_object();
    for (int family = 0; family < AUDIT_FAMILY_COUNT; family++) {
        const Coverage *coverage = &audit->coverage[family];
        json_object_set_new(families, audit_family_name(family),
                            json_pack("{si si si si si so}", "planned", coverage->planned, "ran",
                                      coverage->ran, "excluded", coverage->excluded, "errors",
                                      coverage->errors, "failed", coverage->failed, "detail",
                                      record_string(audit->detail[family])));
    }
    return families;
}

static json_t *failures_record(const Audit *audit, bool excused)
{
    json_t *records = json_array();
    for (guint i = 0; i < audit->failures->len; i++) {
        const AuditFailure *failure = &g_array_index(audit->failures, AuditFailure, i);
        if (!!failure->excuse != excused)
            continue;
        json_array_append_new(
            records,
            json_pack("{ss so so si so ss*}", "family", audit_family_name(failure->family), "tried",
                      record_string(failure->what), "symptom", record_string(failure->symptom),
                      "cases", failure->count, "reproduce", record_string(failure->command),
                      "excuse", failure->excuse));
    }
    return records;
}

static json_t *audit_record(const Audit *audit)
{
    json_t *omissions = json_object();
    for (guint i = 0; i < audit->omissions->len; i++) {
        const Omission *omission = &g_array_index(audit->omissions, Omission, i);
        json_object_set_new(omissions, omission->what, json_string(omission->why));
    }
    return json_pack("{so so so so si}", "coverage", coverage_record(audit), "failures",
                     failures_record(audit, false), "warnings", failures_record(audit, true),
                     "not_varied", omissions, "not_reached", audit->unreached);
}

int command_audit(const Options *options)
{
    json_auto_t *errors = json_array();
    g_autoptr(GPtrArray) cases = selection_cases(options, errors);
    if (json_array_size(errors) || cases->len == 0 || !search_output_can_save(options))
        return STATUS_ERROR;
    g_autoptr(Runner) runner = runner_new(case_device(cases->pdata[0], options->device));
    SearchOptions search = search_output_search_options(options);
    g_autoptr(Audit) audit = audit_run(runner, cases->pdata[0], &search);
    g_autofree char *summary = audit_describe(audit, true);
    int status =
        search_output_print(audit->answer, summary, audit_record(audit), audit->what, options);
    return audit->answer->verdict == VERDICT_UNSUPPORTED ? STATUS_ERROR : status;
}
