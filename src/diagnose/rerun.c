#include "diagnose/rerun.h"

#include "run/verification.h"

#include <inttypes.h>

enum {
    MAX_ROUNDED_SIZES = 4,
    RERUN_TIMEOUT = 10, /* seconds, for a variation that hangs */
};

static Problem *resolve(Case *selected, const DeviceInfo *device, EngineChoice engine)
{
    Target target = device_target(device);
    target.engine = engine;
    g_autoptr(Problem) problem = problem_resolve(selected, &target, NULL);
    return problem && !problem->choices[problem->chosen].unsupported ? g_steal_pointer(&problem)
                                                                     : NULL;
}

/* A rerun that passes says nothing unless the same kernel ran. */
static bool keeps_kernel(const DiagnosisContext *diagnosis, const Problem *problem)
{
    return problem && problem->chosen == diagnosis->result->problem->chosen;
}

static bool is_affordable(DiagnosisContext *diagnosis, const Problem *problem)
{
    return keeps_kernel(diagnosis, problem) && context_spend(diagnosis, problem);
}

Rerun *rerun_run_on(DiagnosisContext *diagnosis, const Experiment *experiment, EngineChoice engine)
{
    g_autoptr(Case) selected = result_experiment_case(diagnosis->result, experiment);
    Rerun *rerun = g_new0(Rerun, 1);
    Result *result = rerun->result = result_new(selected);
    result->engine_choice = engine;
    Device *device = diagnosis->session->device;
    rerun->options = (RunOptions){
        .trace = experiment->trace,
        .verdict_only = true,
        .timeout = MIN(diagnosis->session->options->timeout, RERUN_TIMEOUT),
    };
    if (experiment->device) {
        device = rerun->own_device = device_new(experiment->device);
        device_set_timeout(device, rerun->options.timeout);
    }
    const DeviceInfo *info = device_start(device, NULL);
    result->problem = info ? resolve(selected, info, engine) : NULL;
    if (!is_affordable(diagnosis, result->problem))
        return rerun;
    result->device = *info;
    rerun->session = (Session){
        .device = device, .cache = NULL, .options = &rerun->options, .problem = result->problem};
    if (!verification_run(&rerun->session, result, &result->reason))
        result->verdict = error_is_the_kernels(result->reason) ? VERDICT_FAULT : VERDICT_ERROR;
    return rerun;
}

Rerun *rerun_run(DiagnosisContext *diagnosis, const Experiment *experiment)
{
    return rerun_run_on(diagnosis, experiment, diagnosis->result->engine_choice);
}

void rerun_free(Rerun *rerun)
{
    session_clear(&rerun->session);
    result_unref(rerun->result);
    g_clear_pointer(&rerun->own_device, device_free);
    g_free(rerun);
}

const Comparison *rerun_output(const Rerun *rerun, const char *name)
{
    for (guint i = 0; i < rerun->result->outputs->len; i++) {
        const Comparison *output = rerun->result->outputs->pdata[i];
        if (g_str_equal(output->spec->name, name))
            return output;
    }
    return NULL;
}

Verdict rerun_verdict(DiagnosisContext *diagnosis, const Experiment *experiment)
{
    g_autoptr(Rerun) rerun = rerun_run(diagnosis, experiment);
    return rerun->result->verdict;
}

Problem *rerun_resolve(const DiagnosisContext *diagnosis, const char *setting)
{
    return rerun_resolve_all(diagnosis, (char *[]){(char *)setting, NULL});
}

Problem *rerun_resolve_all(const DiagnosisContext *diagnosis, char **settings)
{
    Experiment experiment = {.settings = settings};
    g_autoptr(Case) selected = result_experiment_case(diagnosis->result, &experiment);
    return resolve(selected, &diagnosis->result->device, diagnosis->result->engine_choice);
}

const int64_t *rerun_number(const Param *param, int64_t item)
{
    const Value *value = &param->value;
    if (value->kind == VALUE_LIST && item < value->list.count)
        value = &value->list.items[item];
    else if (item > 0)
        return NULL;
    return value->kind == VALUE_INTEGER ? &value->integer : NULL;
}

char *rerun_setting(const Param *param, int64_t item, int64_t value)
{
    if (param->value.kind != VALUE_LIST)
        return g_strdup_printf("%s=%" PRId64, param->name, value);
    Value list = param->value;
    g_autofree Value *items = g_memdup2(list.list.items, list.list.count * sizeof *items);
    items[item].integer = value;
    list.list.items = items;
    g_autofree char *text = value_text(&list);
    return g_strconcat(param->name, "=", text, NULL);
}

char **rerun_generators(const DiagnosisContext *diagnosis, const char *generator)
{
    const Problem *problem = diagnosis->result->problem;
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        if (!spec->generator || spec->role == ROLE_WORKSPACE || spec->format->kind != FORMAT_FLOAT)
            continue;
        g_autofree char *setting = g_strconcat(spec->name, ".generator=", generator, NULL);
        g_strv_builder_add(settings, setting);
    }
    return g_strv_builder_end(settings);
}

static int64_t measure(const TensorSpec *spec, int axis, bool stride)
{
    if (!spec || axis >= spec->layout.rank)
        return -1;
    return stride ? spec->layout.strides[axis] : spec->layout.shape[axis];
}

/* Finds a param that sets this extent or stride. Those that equal it are tried first, and then
 * the other sizes, which may differ from it by a constant. */
static void change(const DiagnosisContext *diagnosis, Finding *finding, int spec, int axis,
                   bool stride, int64_t to)
{
    const Problem *problem = diagnosis->result->problem;
    const TensorSpec *own = &problem->tensors[spec];
    int64_t from = measure(own, axis, stride);
    for (int i = 0; from != to && i < 2 * problem->param_count; i++) {
        const Param *param = &problem->params[i % problem->param_count];
        const int64_t *number;
        for (int64_t item = 0; (number = rerun_number(param, item)); item++) {
            if (i < problem->param_count ? *number != from : !param->is_size || stride)
                continue;
            g_autofree char *setting = rerun_setting(param, item, *number + to - from);
            g_autoptr(Problem) other = rerun_resolve(diagnosis, setting);
            if (keeps_kernel(diagnosis, other) &&
                measure(problem_tensor(other, own->name), axis, stride) == to) {
                finding_set(finding, "%s", setting);
                return;
            }
        }
    }
}

void rerun_resize(const DiagnosisContext *diagnosis, Finding *finding, int spec, int axis,
                  int64_t extent)
{
    change(diagnosis, finding, spec, axis, false, extent);
}

void rerun_restride(const DiagnosisContext *diagnosis, Finding *finding, int spec, int axis,
                    int64_t stride)
{
    change(diagnosis, finding, spec, axis, true, stride);
}

static bool try_other_wave(DiagnosisContext *diagnosis, Finding *finding)
{
    Experiment experiment = {.device =
                                 (char *)device_target_with_other_wave(&diagnosis->result->device)};
    if (!diagnosis->result->device.emulated || !context_is_small(diagnosis) ||
        diagnosis->result->problem->wave != diagnosis->result->device.wave ||
        !context_facts(diagnosis).has_wave_operations ||
        rerun_verdict(diagnosis, &experiment) != VERDICT_PASS)
        return false;
    int wave = diagnosis->result->device.wave;
    finding->next.device = g_strdup(experiment.device);
    finding_append(finding, "It passes on %s, where a wave has %d lanes; here it has %d.",
                   experiment.device, wave == 64 ? 32 : 64, wave);
    return true;
}

/* Each size in turn becomes a whole number of any likely tile. */
static bool try_round_sizes(DiagnosisContext *diagnosis, Finding *finding)
{
    const Problem *problem = diagnosis->result->problem;
    int tries = 0;
    for (int i = problem->param_count - 1; i >= 0; i--) {
        const Param *param = &problem->params[i];
        const int64_t *size;
        for (int64_t item = 0; param->is_size && (size = rerun_number(param, item)); item++) {
            int64_t whole = *size > 0 ? INT64_C(1) << (g_bit_storage(*size) - 1) : 0;
            if (whole == *size || ++tries > MAX_ROUNDED_SIZES)
                continue;
            g_autofree char *setting = rerun_setting(param, item, whole);
            if (rerun_verdict(diagnosis, &(Experiment){.settings = (char *[]){setting, NULL}}) ==
                VERDICT_PASS) {
                finding_set(finding, "%s", setting);
                finding_append(finding, "With %s it passes.", setting);
                return true;
            }
        }
    }
    return false;
}

void rerun_follow_up(DiagnosisContext *diagnosis, const Hypothesis *hypothesis)
{
    Finding *finding = hypothesis->finding;
    const Experiment *next = &finding->next;
    if (!finding_has_experiment(finding)) {
        if (hypothesis->strength <= STRENGTH_OVERRUN && !try_other_wave(diagnosis, finding) &&
            !try_round_sizes(diagnosis, finding))
            finding->next.trace = !diagnosis->result->traced;
        return;
    }
    if (hypothesis->tried || next->trace || next->repeat ||
        (next->device && !diagnosis->result->device.emulated))
        return;
    g_autoptr(Rerun) rerun = rerun_run(diagnosis, next);
    Verdict verdict = rerun->result->verdict;
    bool rejected = verdict == VERDICT_ERROR && rerun->result->reason;
    if (verdict != VERDICT_PASS && verdict != VERDICT_FAIL && !rejected)
        return;
    bool passes = verdict == VERDICT_PASS;
    g_autofree char *change =
        next->device ? g_strdup(next->device) : g_strjoinv(" ", next->settings);
    const char *meaning = passes ? hypothesis->if_passes : hypothesis->if_fails;
    /* An experiment that changes nothing, and so teaches nothing, is not worth suggesting. */
    if (rejected || (!passes && !meaning)) {
        g_clear_pointer(&finding->next.settings, g_strfreev);
        g_clear_pointer(&finding->next.device, g_free);
        finding->next.trace = !diagnosis->result->traced;
        return;
    }
    finding_append(finding, "%s %s it %s%s%s.", next->device ? "On" : "With", change,
                   passes ? "passes" : "fails too", meaning ? ", so " : "", meaning ? meaning : "");
}
