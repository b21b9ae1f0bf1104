/* Whether it is their position that makes some elements wrong, or the values that they get. Under
 * another seed the first kind stay where they are. The second move, so that any region or period
 * in them was chance. */
#include "diagnose/detectors.h"
#include "diagnose/rerun.h"

#include <inttypes.h>

static int64_t index_in(const MismatchSample *sample, const AxisRange *range, int64_t flat)
{
    int64_t index =
        range->axis == AXIS_FLAT ? flat : flat / sample->shape.strides[range->axis] % range->extent;
    return range->period ? index % range->period : index;
}

/* Errors may move within a region, and still keep to it. */
static bool keeps_to_region(const MismatchSample *sample, const MismatchSample *other)
{
    const Comparison *output = sample->output;
    Region region =
        region_of(output->spec, comparison_grades(output), GRADE_WRONG, GRADE_NON_FINITE);
    const AxisRange *range = &region.range;
    /* A triangle has no range, and is found only where most of it is wrong. */
    if (!range->extent)
        return region.kind == REGION_BOUNDED;
    g_autoptr(GHashTable) hit = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < sample->wrong_count; i++)
        g_hash_table_add(hit, GSIZE_TO_POINTER(index_in(sample, range, sample->wrong[i].flat)));
    bool narrow = !range->period && 2 * (range->last - range->first) < range->extent;
    int inside = 0;
    for (int i = 0; i < other->wrong_count; i++) {
        int64_t index = index_in(sample, range, other->wrong[i].flat);
        inside += g_hash_table_contains(hit, GSIZE_TO_POINTER(index)) ||
                  (narrow && index >= range->first && index <= range->last);
    }
    return inside >= MATCH_THRESHOLD * other->wrong_count;
}

static ShortString other_seed(const DiagnosisContext *diagnosis)
{
    return text_short("seed=%" PRIu64, diagnosis->session->problem->seed + 1);
}

static Placement find_placement(DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    const Comparison *own = sample->output;
    if (own->spec->expected || !sample->wrong_count ||
        (double)own->mismatches > MATCH_THRESHOLD * (double)own->elements)
        return PLACEMENT_UNKNOWN;
    /* A case that has any budget keeps room for this one. */
    diagnosis->budget += diagnosis->experiments > 0;
    ShortString seed = other_seed(diagnosis);
    g_autoptr(Rerun) rerun =
        rerun_run(diagnosis, &(Experiment){.settings = (char *[]){seed.text, NULL}});
    const Comparison *output = rerun_output(rerun, sample->name);
    if (!output || !output->mismatches || output->elements != own->elements)
        return PLACEMENT_UNKNOWN;
    int again = 0;
    for (int i = 0; i < sample->wrong_count; i++)
        again += comparison_element(output, sample->wrong[i].flat).grade >= GRADE_WRONG;
    double chance = (double)output->mismatches / (double)output->elements;
    g_autofree MismatchSample *other = mismatch_sample_new(output);
    return again >= (1 + chance) / 2 * sample->wrong_count || keeps_to_region(sample, other)
               ? PLACEMENT_BY_POSITION
               : PLACEMENT_BY_VALUE;
}

Placement detect_values_placement(DiagnosisContext *diagnosis)
{
    if (diagnosis->placement == PLACEMENT_UNTRIED)
        diagnosis->placement = find_placement(diagnosis);
    return diagnosis->placement;
}

/* Whether many of the wrong elements become right when only this input takes `other` values. */
static bool decides(DiagnosisContext *diagnosis, int spec, const GArray *other)
{
    const Session *session = diagnosis->session;
    const MismatchSample *sample = diagnosis->sample;
    if (!session->problem->tensors[spec].generator || !context_can_run(diagnosis))
        return false;
    g_autoptr(GArray) values = input_data_copy(session->values);
    input_data_share(values, spec, input_data_at(other, spec)->handle);
    g_autoptr(GArray) expected = reference_compute(session->reference, values, NULL, NULL);
    g_autoptr(GArray) launch = expected && harness_load(session->harness, values, NULL, NULL)
                                   ? harness_launch(session->harness, POISON_FIRST, NULL, NULL)
                                   : NULL;
    int right = 0;
    for (int i = 0; launch && i < sample->wrong_count; i++) {
        int64_t flat = sample->wrong[i].flat;
        double got = handle_at(harness_actual(launch, diagnosis->spec)->tensor, flat);
        right += mismatch_sample_fits(sample, got, expected_at(expected, diagnosis->spec), flat);
    }
    context_restore(diagnosis);
    return right > (1 - MATCH_THRESHOLD) * sample->wrong_count;
}

static void name_deciding_inputs(DiagnosisContext *diagnosis, Finding *finding)
{
    /* The searches before this may have spent all of a small case's budget. */
    if (context_is_small(diagnosis))
        diagnosis->budget += diagnosis->session->problem->tensor_count + 1;
    g_autoptr(Problem) problem = rerun_resolve(diagnosis, other_seed(diagnosis).text);
    g_autoptr(GArray) other =
        problem && context_can_run(diagnosis) ? input_data_generate(problem, NULL, NULL) : NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; other && i < problem->tensor_count; i++) {
        if (!decides(diagnosis, i, other))
            continue;
        finding->evidence.input = names->len ? NULL : g_intern_string(problem->tensors[i].name);
        g_string_append_printf(names, "%s%s", names->len ? " or of " : "",
                               problem->tensors[i].name);
    }
    if (names->len)
        finding_append(finding, "Other values of %s alone move them.", names->str);
}

/* Errors of about the bound's size move too, but only because some fall within it. */
static bool errors_stand_out(const MismatchSample *sample)
{
    int far = 0;
    for (int i = 0; i < sample->wrong_count; i++)
        far += !(sample->wrong[i].ratio < 4) || sample->wrong[i].allowed == 0;
    return 2 * far > sample->wrong_count;
}

Hypothesis detect_values(DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    if (diagnosis->cause == CAUSE_ROUNDING ||
        detect_values_placement(diagnosis) != PLACEMENT_BY_VALUE || !errors_stand_out(sample))
        return (Hypothesis){0};
    const Comparison *output = sample->output;
    Finding *finding = hypothesis_finding(sample, FINDING_DATA_DEPENDENT, sample->wrong_count);
    finding_append(finding,
                   "%s %s wrong, and with %s others are. So the inputs' values decide which, and "
                   "not their position.",
                   finding_elements(finding).text, finding_verb(finding, "is", "are"),
                   other_seed(diagnosis).text);
    name_deciding_inputs(diagnosis, finding);
    finding_append(finding, "See what is special about the values that %s is made from.",
                   axis_element(output->spec, output->worst.flat).text);
    Hypothesis hypothesis =
        hypothesis_from_sample(sample, finding, STRENGTH_SHAPE, sample->wrong_count);
    finding->flat = output->worst.flat;
    hypothesis.located = true;
    return hypothesis;
}
