#include "run/verification.h"

#include "run/systematic_error.h"
#include "run/traced_run.h"
#include "verify/drift.h"

static void compare_outputs(const Session *session, Result *result)
{
    g_ptr_array_set_size(result->outputs, 0);
    for (int i = 0; i < session->problem->tensor_count; i++)
        if (session->problem->tensors[i].role == ROLE_OUTPUT)
            g_ptr_array_add(result->outputs, session_compare_launches(session, i));
}

static bool may_be_excused(const Result *result)
{
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        if (output->unwritten || output->spec->expected ||
            (output->mismatches && output->bound.tolerance.kind != TOLERANCE_DERIVED))
            return false;
    }
    return result_mismatches(result) > 0;
}

/* Some hardware reads a subnormal input as zero. What that alone explains is counted apart. */
static bool excuse_flushing(Session *session, Result *result, Error **error)
{
    g_autoptr(GArray) values =
        may_be_excused(result) ? input_data_flushed(session->problem, session->values) : NULL;
    if (!values)
        return true;
    g_autoptr(GArray) expected_outputs =
        reference_compute(session->reference, values, session->cache, error);
    if (!expected_outputs)
        return false;
    for (guint i = 0; i < expected_outputs->len; i++)
        expected_at(session->expected_outputs, (int)i)->flushed =
            handle_ref(expected_at(expected_outputs, (int)i)->want);
    compare_outputs(session, result);
    return true;
}

/* An infinite input makes the reference's magnitude infinite, which hides whether the finite
 * terms overflow. So the magnitude is computed again without such inputs. */
static bool excuse_overflow(Session *session, Result *result, Error **error)
{
    bool non_finite = false;
    for (guint i = 0; i < result->outputs->len; i++)
        non_finite |= ((const Comparison *)result->outputs->pdata[i])->non_finite > 0;
    if (!non_finite || !may_be_excused(result))
        return true;
    g_autoptr(GArray) values = input_data_finite(session->problem, session->values);
    g_autoptr(GArray) expected_outputs =
        values ? reference_compute(session->reference, values, session->cache, error)
               : g_array_ref(session->expected_outputs);
    if (!expected_outputs)
        return false;
    for (guint i = 0; i < expected_outputs->len; i++) {
        const Expected *expected = expected_at(expected_outputs, (int)i);
        expected_at(session->expected_outputs, (int)i)->finite =
            handle_ref(expected->magnitude ? expected->magnitude : expected->want);
    }
    compare_outputs(session, result);
    return true;
}

/* An output may pass only by the bound's allowance for noise. If its errors are systematic, this
 * compares it again without that allowance. */
static bool reject_false_noise(Session *session, Result *result, Error **error)
{
    for (guint i = 0; i < result->outputs->len; i++) {
        Comparison *output = result->outputs->pdata[i];
        if (output->mismatches || !output->noisy || !drift_can_be_tested(output))
            continue;
        int spec = (int)(output->spec - session->problem->tensors);
        Expected *expected = expected_at(session->expected_outputs, spec);
        expected->persistent = true;
        g_autoptr(Comparison) strict = session_compare_launches(session, spec);
        expected->persistent = systematic_error_test(session, output, strict);
        if (!harness_load(session->harness, session->values, session->cache, error))
            return false;
        if (expected->persistent) {
            strict->drift = output->drift;
            result->outputs->pdata[i] = g_steal_pointer(&strict);
            comparison_unref(output);
        }
    }
    return true;
}

/* The trace comes first, since it survives accesses that crash a plain launch. */
static bool trace(Session *session, Result *result, Error **error)
{
    int64_t generation = device_generation(session->device);
    if (!traced_run_start(session, result, error) || !device_start(session->device, error))
        return false;
    if (device_generation(session->device) == generation)
        return true;
    session_clear(session);
    return session_prepare(session, result, error);
}

static bool keep_intermediates(const Session *session, Result *result, Error **error)
{
    for (int i = 0; i < session->problem->tensor_count; i++) {
        const TensorSpec *spec = &session->problem->tensors[i];
        if (spec->role != ROLE_WORKSPACE || spec->of_reference)
            continue;
        Intermediate *intermediate = session_intermediate(session, i, error);
        if (!intermediate)
            return false;
        g_ptr_array_add(result->intermediates, intermediate);
    }
    return true;
}

static bool verify(Session *session, Result *result, Error **error)
{
    if (!session_prepare(session, result, error) ||
        (session->options->trace && !trace(session, result, error)))
        return false;
    session_announce(session, "running");
    session->harness->keeps_workspaces = true;
    /* A trace that found faults has already reported any out-of-bounds write, with its line. */
    session->launches[POISON_FIRST] = harness_launch(
        session->harness, POISON_FIRST, result->findings->len ? NULL : result->findings, error);
    if (!session->launches[POISON_FIRST])
        return false;
    result->log = device_take_log(session->device);
    session->launches[POISON_SECOND] = harness_launch(session->harness, POISON_SECOND, NULL, error);
    if (!session->launches[POISON_SECOND])
        return false;
    session->harness->keeps_workspaces = false;

    session_announce(session, "comparing");
    compare_outputs(session, result);
    if (!excuse_flushing(session, result, error) || !excuse_overflow(session, result, error) ||
        !reject_false_noise(session, result, error) || !keep_intermediates(session, result, error))
        return false;
    for (int i = 0; i < session->problem->tensor_count; i++)
        if (session->problem->tensors[i].role == ROLE_INPUT)
            g_ptr_array_add(result->inputs, handle_ref(input_data_at(session->values, i)->handle));
    result->verdict =
        result_mismatches(result) || result->findings->len ? VERDICT_FAIL : VERDICT_PASS;
    return true;
}

bool verification_run(Session *session, Result *result, Error **error)
{
    int64_t misses = handle_misses();
    if (!verify(session, result, error))
        return false;
    if (handle_misses() != misses && device_is_cancelled(session->device))
        return error_set_kind(error, ERROR_CANCELLED, NO_LOCATION, "cancelled");
    return session_check_reads(result, misses, error);
}
