#include "diagnose/detectors.h"
#include "run/repeat.h"
#include "verify/region.h"

enum {
    LAUNCHES = 4
};

Hypothesis detect_poison_unstable(DiagnosisContext *diagnosis)
{
    Session *session = diagnosis->session;
    /* Skipped if --repeat has tested this already, or if the two poisoned launches agree. */
    if (session->options->repeat > 1 ||
        harness_same(session->harness, diagnosis->spec, session->launches[POISON_FIRST],
                     session->launches[POISON_SECOND]) ||
        !context_can_run(diagnosis))
        return (Hypothesis){0};
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_unref);
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
    g_ptr_array_add(outputs, comparison_ref((Comparison *)diagnosis->sample->output));
    repeat_launch(session, context_is_small(diagnosis) ? LAUNCHES : 2, outputs, findings, NULL);
    if (findings->len == 0 || ((const Finding *)findings->pdata[0])->harmless)
        return (Hypothesis){0};
    return (Hypothesis){.finding = finding_ref(findings->pdata[0]),
                        .strength = STRENGTH_PROOF,
                        .share = 1,
                        .located = true};
}

/* Atomics that add in another order move a value by less than this counts. */
static bool differ(const Bound *bound, double a, double b, double want)
{
    double noise = bound->growth * 16 * (fabs(a) + fabs(want));
    return a != b && !(isnan(a) && isnan(b)) &&
           !(bound->epsilon && isfinite(a) && fabs(a - b) <= noise);
}

/* The wrong elements that the kernel wrote, and whose values differ between the two poisons. */
static Region region_dependent(const DiagnosisContext *diagnosis)
{
    const Comparison *output = diagnosis->sample->output;
    GArray *const *launches = diagnosis->session->launches;
    HandleWindow first = {.tensor =
                              harness_actual(launches[POISON_FIRST], diagnosis->spec)->tensor};
    HandleWindow second = {.tensor =
                               harness_actual(launches[POISON_SECOND], diagnosis->spec)->tensor};
    HandleWindow want = {.tensor = output->want};
    g_autofree uint8_t *marks = g_malloc0(output->elements);
    for (int64_t flat = 0; flat < output->elements; flat++) {
        if (comparison_grades(output)[flat] < GRADE_WRONG ||
            comparison_grades(output)[flat] == GRADE_UNWRITTEN)
            continue;
        double a = handle_window_at(&first, flat), b = handle_window_at(&second, flat);
        marks[flat] = differ(&output->bound, a, b, handle_window_at(&want, flat));
    }
    return region_of(output->spec, marks, 1, 1);
}

/* Blocks that race can also make two launches differ, but not each time at the same element. */
static bool differs_again(DiagnosisContext *diagnosis, int64_t flat)
{
    const Comparison *output = diagnosis->sample->output;
    double got[2];
    for (Poison poison = POISON_FIRST; poison <= POISON_SECOND; poison++) {
        if (!context_can_run(diagnosis))
            return true;
        g_autoptr(GArray) launch = harness_launch(diagnosis->session->harness, poison, NULL, NULL);
        if (!launch)
            return true;
        got[poison] = handle_at(harness_actual(launch, diagnosis->spec)->tensor, flat);
    }
    return differ(&output->bound, got[0], got[1], handle_at(output->want, flat));
}

/* The mismatches left when this poisoned tensor starts from zeros; -1 if that was not found out. */
static int64_t mismatches_when_zeroed(DiagnosisContext *diagnosis, int spec)
{
    const TensorSpec *own = &diagnosis->session->problem->tensors[spec];
    if (own->generator || own->of_reference || !context_can_run(diagnosis))
        return -1;
    ShmBuffer *zeros =
        shm_buffer_new(layout_elements(&own->layout) * (int64_t)sizeof(double), NULL);
    if (!zeros)
        return -1;
    g_autoptr(GArray) values = input_data_copy(diagnosis->session->values);
    input_data_replace(values, spec, zeros);
    g_autoptr(Comparison) output = context_launch(diagnosis, values);
    context_restore(diagnosis);
    return output ? output->mismatches : -1;
}

static void blame_tensor(DiagnosisContext *diagnosis, Finding *finding)
{
    const Problem *problem = diagnosis->session->problem;
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        if (mismatches_when_zeroed(diagnosis, i) != 0)
            continue;
        finding_append(finding,
                       "It is right when %s starts as zeros. Assign to %s before reading it (0 "
                       "times NaN is NaN), or clear it with a step {fill: %s, value: 0}.",
                       spec->name, spec->name, spec->name);
        finding->evidence.input = g_intern_string(spec->name);
        if (spec->role == ROLE_OUTPUT)
            finding_set(finding, "%s.generator=zeros", spec->name);
        return;
    }
    finding_append(finding, "Look for an output or a workspace that is read, or added to, before "
                            "it is written.");
}

Hypothesis detect_poison_stale(DiagnosisContext *diagnosis)
{
    const Session *session = diagnosis->session;
    const MismatchSample *sample = diagnosis->sample;
    if (!sample->written ||
        harness_same(session->harness, diagnosis->spec, session->launches[POISON_FIRST],
                     session->launches[POISON_SECOND]))
        return (Hypothesis){0};
    Region region = region_dependent(diagnosis);
    if (!region.count || !differs_again(diagnosis, region.first_flat))
        return (Hypothesis){0};
    Finding *finding = finding_in_region(FINDING_STALE_OUTPUT, sample->name, &region);
    finding_append(finding, "%s (%s) changed with what memory held before the launch.",
                   finding_elements(finding).text, finding->evidence.region.text);
    blame_tensor(diagnosis, finding);
    return (Hypothesis){.finding = finding,
                        .strength = STRENGTH_PROOF,
                        .share = (double)region.count / (double)sample->output->mismatches,
                        .located = true,
                        .tried = true};
}

/* The output when the guard bytes of every input but `excluded` are zeros, not poison. */
static Comparison *launch_with_zero_guards(DiagnosisContext *diagnosis, int excluded)
{
    const GPtrArray *device_tensors = diagnosis->session->harness->device_tensors;
    g_autofree uint8_t *guard_bytes = g_malloc(device_tensors->len);
    for (guint i = 0; i < device_tensors->len; i++) {
        DeviceTensor *device_tensor = device_tensors->pdata[i];
        guard_bytes[i] = device_tensor->guard_byte;
        if (device_tensor->spec.role == ROLE_INPUT && (int)i != excluded)
            device_tensor->guard_byte = 0;
    }
    Comparison *output = context_launch(diagnosis, diagnosis->session->values);
    for (guint i = 0; i < device_tensors->len; i++)
        ((DeviceTensor *)device_tensors->pdata[i])->guard_byte = guard_bytes[i];
    return output;
}

/* "beyond the ends of a and in the padding of b": the inputs whose poison alone does harm. */
static char *name_guards(DiagnosisContext *diagnosis, const Comparison *cleaned)
{
    const GPtrArray *device_tensors = diagnosis->session->harness->device_tensors;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < device_tensors->len; i++) {
        const DeviceTensor *device_tensor = device_tensors->pdata[i];
        if (device_tensor->spec.role != ROLE_INPUT)
            continue;
        g_autoptr(Comparison) output = launch_with_zero_guards(diagnosis, (int)i);
        if (output &&
            (output->mismatches > cleaned->mismatches || output->non_finite > cleaned->non_finite))
            g_string_append_printf(text, "%s%s %s", text->len ? " and " : "",
                                   device_tensor_is_dense(device_tensor)
                                       ? "beyond the ends of"
                                       : "in the padding of, or beyond,",
                                   device_tensor->spec.name);
    }
    return g_string_free(text->len ? text : g_string_assign(text, "outside an input"), FALSE);
}

static Hypothesis describe_guard_read(DiagnosisContext *diagnosis, const Comparison *cleaned)
{
    const Comparison *output = diagnosis->sample->output;
    const char *name = output->spec->name;
    g_autofree char *where = name_guards(diagnosis, cleaned);
    Region region =
        region_of(output->spec, comparison_grades(output),
                  output->non_finite ? GRADE_NON_FINITE : GRADE_WRONG, GRADE_NON_FINITE);
    Finding *finding = finding_in_region(
        output->non_finite ? FINDING_NON_FINITE : FINDING_OUT_OF_BOUNDS, name, &region);
    finding_append(finding,
                   "%s (%s) %s %s, because the kernel reads %s, where hiplens puts poison.",
                   finding_elements(finding).text, finding->evidence.region.text,
                   finding_verb(finding, "is", "are"),
                   output->non_finite ? "NaN or infinite" : "wrong", where);
    if (cleaned->mismatches)
        finding_append(finding,
                       "With zeros there %s are still wrong. Check the bounds and strides "
                       "of those loads.",
                       text_count(cleaned->mismatches).text);
    else
        finding_append(finding, "With zeros there it is right, but real memory holds anything, and "
                                "even 0 times NaN is NaN. Guard the load itself.");
    finding->next.trace = !diagnosis->result->traced;
    /* Few elements reach past a tensor's end, but the same bad index may spoil the rest. */
    return (Hypothesis){.finding = finding,
                        .strength = cleaned->mismatches ? STRENGTH_NON_FINITE : STRENGTH_MEMORY,
                        .share = 1,
                        .located = true};
}

Hypothesis detect_poison_guard(DiagnosisContext *diagnosis)
{
    const Problem *problem = diagnosis->session->problem;
    const Comparison *output = diagnosis->sample->output;
    /* Poison that is NaN nearly always shows as NaN. */
    bool suspect = output->non_finite;
    for (int i = 0; i < problem->tensor_count; i++)
        suspect |= problem->tensors[i].role == ROLE_INPUT && !problem->tensors[i].format->has_nan;
    if (!suspect || !context_can_run(diagnosis))
        return (Hypothesis){0};
    g_autoptr(Comparison) cleaned = launch_with_zero_guards(diagnosis, -1);
    Hypothesis hypothesis = {0};
    if (cleaned &&
        (cleaned->mismatches == 0 || cleaned->non_finite < output->non_finite + output->unwritten))
        hypothesis = describe_guard_read(diagnosis, cleaned);
    context_restore(diagnosis);
    return hypothesis;
}
