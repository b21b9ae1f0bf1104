#include "diagnose/context.h"

/* In the units of context_cost. */
#define BUDGET 4.0
#define COMMAND_COST 0.05 /* of starting a reference's command */

enum {
    MAX_EXPERIMENTS = 2000,
    ASSUMED_FLOPS = 64, /* for each element, if the config gives none */
    HANG_SECONDS = 10,
};

static double experiment_cost(const Problem *problem, const DeviceInfo *device)
{
    double cost = context_cost(problem, device) + (problem->reference.command ? COMMAND_COST : 0);
    return MAX(cost, BUDGET / MAX_EXPERIMENTS);
}

DiagnosisContext context_begin(Session *session, const Result *result)
{
    double cost = experiment_cost(session->problem, &result->device);
    double patience = HANG_SECONDS * (1 + cost);
    device_set_timeout(session->device, MIN(session->options->timeout, patience));
    if (session->reference)
        session->reference->timeout = MIN(session->reference->timeout, patience);
    return (DiagnosisContext){
        .session = session,
        .result = result,
        .generation = device_generation(session->device),
        .budget = floor(BUDGET / cost),
    };
}

double context_cost(const Problem *problem, const DeviceInfo *device)
{
    double elements = 0;
    for (int i = 0; i < problem->tensor_count; i++)
        elements += (double)layout_elements(&problem->tensors[i].layout);
    double flops = problem->flops > 0 ? problem->flops : ASSUMED_FLOPS * elements;
    return elements * 15e-9 + flops / (device->emulated ? 2e9 : 2e12);
}

bool context_is_small(const DiagnosisContext *diagnosis)
{
    return context_cost(diagnosis->session->problem, &diagnosis->result->device) < SMALL_COST;
}

bool context_spend(DiagnosisContext *diagnosis, const Problem *problem)
{
    const DeviceInfo *device = &diagnosis->result->device;
    double share =
        experiment_cost(problem, device) / experiment_cost(diagnosis->session->problem, device);
    /* Even a case that is too large to run again can afford small variations. */
    bool is_free = !context_is_small(diagnosis) && context_cost(problem, device) < SMALL_COST;
    if (!is_free && share > diagnosis->budget) {
        diagnosis->cut_short = true;
        return false;
    }
    diagnosis->budget -= is_free ? 0 : share;
    diagnosis->experiments++;
    return !device_is_cancelled(diagnosis->session->device);
}

bool context_can_run(DiagnosisContext *diagnosis)
{
    /* This starts a worker that an experiment has killed, and so ends its generation. */
    return device_start(diagnosis->session->device, NULL) &&
           device_generation(diagnosis->session->device) == diagnosis->generation &&
           context_spend(diagnosis, diagnosis->session->problem);
}

Comparison *context_launch(DiagnosisContext *diagnosis, const GArray *values)
{
    Session *session = diagnosis->session;
    if (!context_can_run(diagnosis) || !harness_load(session->harness, values, NULL, NULL))
        return NULL;
    g_autoptr(GArray) launch = harness_launch(session->harness, POISON_FIRST, NULL, NULL);
    return launch ? session_compare(session, launch, diagnosis->spec) : NULL;
}

void context_restore(DiagnosisContext *diagnosis)
{
    Session *session = diagnosis->session;
    if (device_generation(session->device) != diagnosis->generation ||
        !harness_load(session->harness, session->values, session->cache, NULL))
        diagnosis->generation = -1;
}

CodeFacts context_facts(const DiagnosisContext *diagnosis)
{
    const GPtrArray *programs = diagnosis->session->harness->plan->programs;
    CodeFacts all = {.has_no_stores = programs->len > 0};
    for (guint i = 0; i < programs->len; i++) {
        const Program *program = programs->pdata[i];
        all.has_wave_operations |= program->facts.has_wave_operations;
        all.has_no_stores &= program->facts.has_no_stores;
    }
    return all;
}

Strength context_strength(const DiagnosisContext *diagnosis)
{
    Strength strength = STRENGTH_REMARK;
    for (guint i = 0; i < diagnosis->hypotheses->len; i++) {
        const Hypothesis *hypothesis = &g_array_index(diagnosis->hypotheses, Hypothesis, i);
        if (hypothesis->share >= MATCH_THRESHOLD)
            strength = MAX(strength, hypothesis->strength);
    }
    return strength;
}
