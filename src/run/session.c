#include "run/session.h"

#include "run/exec/memory_check.h"
#include "verify/grading.h"

void session_clear(Session *session)
{
    g_clear_pointer(&session->harness, harness_free);
    g_clear_pointer(&session->reference, reference_free);
    g_clear_pointer(&session->values, g_array_unref);
    g_clear_pointer(&session->expected_outputs, g_array_unref);
    g_clear_pointer(&session->launches[POISON_FIRST], g_array_unref);
    g_clear_pointer(&session->launches[POISON_SECOND], g_array_unref);
}

void session_announce(Session *session, const char *stage)
{
    gint64 now = g_get_monotonic_time();
    Stage *slot = session->stages;
    if (session->stage)
        session->stage->seconds += (double)(now - session->stage_started) / G_USEC_PER_SEC;
    while (slot && slot->name && g_strcmp0(slot->name, stage) != 0)
        slot++;
    if (slot)
        slot->name = stage;
    session->stage = slot;
    session->stage_started = now;
    if (stage && session->options->on_stage)
        session->options->on_stage(stage, session->options->context);
}

static void note_provenance(const LaunchPlan *plan, Result *result)
{
    if (plan->programs->len == 0 || result->compiler)
        return;
    const Program *program = plan->programs->pdata[0];
    result->compiler = g_strdup(program->compiler);
    result->source_hash = g_strdup(program->hash);
}

/* A kernel of several sources counts as the machine engine's if any of them is. */
static EngineChoice engine_of(const LaunchPlan *plan)
{
    EngineChoice engine = ENGINE_AUTO;
    for (guint i = 0; i < plan->programs->len && engine != ENGINE_MACHINE; i++)
        engine = ((const Program *)plan->programs->pdata[i])->facts.engine;
    return engine;
}

bool session_prepare(Session *session, Result *result, Error **error)
{
    const Problem *problem = session->problem;
    for (int i = 0; i < problem->tensor_count; i++) {
        const Generator *generator = problem->tensors[i].generator;
        if (generator && generator_file(generator))
            launch_plan_note_file(result->files, generator_file(generator));
    }
    if (!memory_check(problem, &result->device, error))
        return false;

    session_announce(session, "compiling");
    device_watch(session->device, session->options->on_stage, session->options->context);
    session->harness = harness_compile(session->device, problem, result->files, error);
    device_watch(session->device, NULL, NULL);
    if (!session->harness)
        return false;
    note_provenance(session->harness->plan, result);
    result->engine = engine_of(session->harness->plan);
    session->reference =
        reference_new(session->device, problem, session->options->timeout, result->files, error);
    if (!session->reference)
        return false;

    session_announce(session, "generating");
    session->values = input_data_generate(problem, session->cache, error);
    if (!session->values)
        return false;
    session_announce(session, "loading");
    if (!harness_load(session->harness, session->values, session->cache, error))
        return false;

    session_announce(session, "reference");
    session->expected_outputs =
        reference_compute(session->reference, session->values, session->cache, error);
    if (session->expected_outputs)
        harness_follow(session->harness, session->expected_outputs);
    return session->expected_outputs;
}

static Relaunch relaunch_of(const Session *session, int spec)
{
    return (Relaunch){.second = harness_actual(session->launches[POISON_SECOND], spec)->tensor,
                      .poisons = {harness_poison_code(session->harness, spec, POISON_FIRST),
                                  harness_poison_code(session->harness, spec, POISON_SECOND)}};
}

Intermediate *session_intermediate(const Session *session, int spec, Error **error)
{
    const TensorSpec *own = &session->problem->tensors[spec];
    TensorHandle *values = harness_actual(session->launches[POISON_FIRST], spec)->tensor;
    g_assert(values);
    if (own->generator)
        return intermediate_new(own, values, NULL);
    g_autoptr(ShmBuffer) marks = shm_buffer_new(layout_elements(&own->layout), error);
    if (!marks)
        return NULL;
    Relaunch relaunch = relaunch_of(session, spec);
    grading_mark_unwritten(values, &relaunch, 1, marks->data);
    return intermediate_new(own, values, marks);
}

static Comparison *compare(const Session *session, const GArray *launch, int spec,
                           const Relaunch *relaunch)
{
    return grading_compare(session->problem, &session->problem->tensors[spec],
                           harness_actual(launch, spec)->tensor,
                           expected_at(session->expected_outputs, spec), relaunch);
}

Comparison *session_compare(const Session *session, const GArray *launch, int spec)
{
    return compare(session, launch, spec, NULL);
}

Comparison *session_compare_launches(const Session *session, int spec)
{
    g_assert(session->launches[POISON_FIRST] && session->launches[POISON_SECOND]);
    const GArray *first = session->launches[POISON_FIRST];
    const GArray *second = session->launches[POISON_SECOND];
    if (harness_same(session->harness, spec, first, second))
        return compare(session, first, spec, NULL);
    Relaunch relaunch = relaunch_of(session, spec);
    g_autoptr(Comparison) comparison = compare(session, first, spec, &relaunch);
    if (comparison->mismatches)
        return g_steal_pointer(&comparison);
    g_autoptr(Comparison) other = compare(session, second, spec, NULL);
    return comparison_ref(other->mismatches ? other : comparison);
}

bool session_check_reads(Result *result, int64_t misses, Error **error)
{
    if (handle_misses() == misses)
        return true;
    g_ptr_array_set_size(result->inputs, 0);
    g_ptr_array_set_size(result->outputs, 0);
    g_ptr_array_set_size(result->intermediates, 0);
    result->verdict = VERDICT_ERROR;
    error_set(error, NO_LOCATION, "the device could not keep all the values that the check needs");
    return error_advise(error, "run it again, or use a smaller shape");
}

Comparison *session_perturb(Session *session, int spec, double factor)
{
    g_autoptr(GArray) values = input_data_perturbed(session->problem, session->values, factor);
    g_autoptr(GArray) expected_outputs =
        values ? reference_compute(session->reference, values, NULL, NULL) : NULL;
    if (!expected_outputs || !harness_load(session->harness, values, NULL, NULL))
        return NULL;
    g_autoptr(GArray) launch = harness_launch(session->harness, POISON_FIRST, NULL, NULL);
    if (!launch)
        return NULL;
    return grading_compare(session->problem, &session->problem->tensors[spec],
                           harness_actual(launch, spec)->tensor,
                           expected_at(expected_outputs, spec), NULL);
}
