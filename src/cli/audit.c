#include "cli/command.h"

#include "cli/answer.h"
#include "cli/selection.h"
#include "report/record.h"
#include "run/audit.h"

static json_t *coverage_record(const Audit *audit)
{
    json_t *families = json_object();
    for (int family = 0; family < AUDIT_FAMILY_COUNT; family++) {
        const Coverage *coverage = &audit->coverage[family];
        json_object_set_new(families, audit_family_name(family),
                            json_pack("{si si si si so}", "planned", coverage->planned, "ran",
                                      coverage->ran, "excluded", coverage->excluded, "errors",
                                      coverage->errors, "detail",
                                      record_string(audit->detail[family])));
    }
    return json_pack("{so}", "coverage", families);
}

int command_audit(const Options *options)
{
    json_auto_t *errors = json_array();
    g_autoptr(GPtrArray) cases = selection_cases(options, errors);
    if (json_array_size(errors) || cases->len == 0 || !answer_can_save(options))
        return STATUS_ERROR;
    g_autoptr(Runner) runner = runner_new(options->device);
    SearchOptions search = answer_search_options(options);
    g_autoptr(Audit) audit = audit_run(runner, cases->pdata[0], &search);
    g_autofree char *summary = audit_describe(audit);
    int status = answer_print(audit->answer, summary, coverage_record(audit), audit->what, options);
    return audit->answer->verdict == VERDICT_UNSUPPORTED ? STATUS_ERROR : status;
}
