#include "diagnose/dependence.h"
#include "diagnose/detectors.h"
#include "diagnose/mutation.h"
#include "diagnose/rerun.h"
#include "verify/region.h"

#include <inttypes.h>

/* Bits of agreement that would not be reached by chance in hundreds of mutations. */
#define MIN_EVIDENCE_BITS 24

enum {
    FIRST_MUTATIONS = 100
};

/* How well the reference, run on mutated inputs, matches the output. */
typedef struct {
    int hits;      /* of the wrong sample; 0 for no match */
    double weight; /* how many times the kernel counts the part that was left out */
    double evidence_bits;
    bool is_partial; /* the mutation would also spoil many elements that are right */
} Match;

/* Whether an element is compared. One at a position that the mutation filled in is skipped,
 * since it says nothing about the sum that the position was left out of. */
static bool counts(const MismatchSample *sample, const InputMutation *mutation, int64_t flat)
{
    if (!mutation || mutation->spec == EVERY_INPUT || mutation->axis == AXIS_FLAT)
        return true;
    const Layout *input = &sample->output->problem->tensors[mutation->spec].layout;
    const Layout *shape = &sample->shape;
    return input->rank != shape->rank ||
           memcmp(input->shape, shape->shape, shape->rank * sizeof *shape->shape) != 0 ||
           !mutation_touches(mutation, shape, flat);
}

static bool fits_weighted(const MismatchSample *sample, const Element *element,
                          const Expected *expected, double weight)
{
    if (weight == 0)
        return mismatch_sample_fits(sample, element->got, expected, element->flat);
    double without = handle_at(expected->want, element->flat);
    return fabs(without + weight * (element->want - without) - element->got) <=
           (1 + fabs(weight - 1)) * element->allowed;
}

static bool spoils_right(const MismatchSample *sample, const Expected *expected,
                         const InputMutation *mutation, double weight)
{
    int spoiled = 0;
    for (int i = 0; i < sample->right_count; i++)
        spoiled += counts(sample, mutation, sample->right[i].flat) &&
                   !fits_weighted(sample, &sample->right[i], expected, weight);
    const Comparison *output = sample->output;
    return spoiled >= 3 && 4 * (output->elements - output->mismatches) * spoiled >
                               output->mismatches * sample->right_count;
}

/* A kernel may misread its inputs in only some places, such as its last tile. But if the values
 * decide where, the fault is a comparison that the mutation only happens to sway. */
static bool is_coincidence(DiagnosisContext *diagnosis, const Match *found)
{
    return found->is_partial && detect_values_placement(diagnosis) == PLACEMENT_BY_VALUE;
}

static Match match_weighted(const MismatchSample *sample, const Expected *expected,
                            const InputMutation *mutation, double weight)
{
    int tried = 0, hits = 0;
    double evidence_bits = 0, before = 0, after = 0;
    for (int i = 0; i < sample->wrong_count; i++) {
        const Element *element = &sample->wrong[i];
        if (!counts(sample, mutation, element->flat))
            continue;
        tried++;
        if (!fits_weighted(sample, element, expected, weight))
            continue;
        hits++;
        if (element->got == 0 || !isfinite(element->ratio))
            continue;
        double without = handle_at(expected->want, element->flat);
        evidence_bits += log2(MIN(element->ratio, 1e6) + 1);
        before += fabs(element->got - element->want);
        after += fabs(element->got - without - weight * (element->want - without));
    }
    /* Errors just past the bound fit many mutations, so this one must remove most of the error. */
    if (!tried || hits < MATCH_THRESHOLD * tried || !(after < 0.35 * before))
        return (Match){0};
    return (Match){.hits = hits * sample->wrong_count / tried,
                   .weight = weight,
                   .evidence_bits = evidence_bits,
                   .is_partial = spoils_right(sample, expected, mutation, weight)};
}

static double fit_weight(const MismatchSample *sample, const Expected *expected)
{
    double products = 0, squares = 0;
    for (int i = 0; i < sample->wrong_count; i++) {
        const Element *element = &sample->wrong[i];
        double without = handle_at(expected->want, element->flat);
        if (isfinite(element->got + element->want + without)) {
            products += (element->got - without) * (element->want - without);
            squares += (element->want - without) * (element->want - without);
        }
    }
    return products / squares;
}

static Match match(const MismatchSample *sample, const Expected *expected,
                   const InputMutation *mutation)
{
    Match found = match_weighted(sample, expected, mutation, 0);
    if (found.hits || !mutation || mutation->kind != MUTATE_FILL || mutation->fill != 0)
        return found;
    double weight = sample->wrong_count >= 6 && mismatch_sample_varies(sample)
                        ? fit_weight(sample, expected)
                        : 2;
    /* If the output is a multiple of the reference, any part of it has the same weight. */
    return fabs(weight - 1) > 0.05 && fabs(weight) > 0.05
               ? match_weighted(sample, expected, mutation, weight)
               : found;
}

static Match try_mutation(const Session *session, const MismatchSample *sample, int spec,
                          const InputMutation *mutation)
{
    g_autoptr(GArray) values = mutation_apply(mutation, session);
    g_autoptr(GArray) expected_outputs =
        values ? reference_compute(session->reference, values, NULL, NULL) : NULL;
    return expected_outputs ? match(sample, expected_at(expected_outputs, spec), mutation)
                            : (Match){0};
}

/* An output of a few elements can match by luck, but not under other seeds as well. */
static bool is_confirmed(DiagnosisContext *diagnosis, const InputMutation *mutation,
                         double evidence_bits)
{
    for (uint64_t more = 1; evidence_bits < MIN_EVIDENCE_BITS && more <= 3; more++) {
        ShortString seed = text_short("seed=%" PRIu64, diagnosis->session->problem->seed + more);
        g_autoptr(Rerun) other =
            rerun_run(diagnosis, &(Experiment){.settings = (char *[]){seed.text, NULL}});
        const Comparison *output = rerun_output(other, diagnosis->sample->name);
        if (!output || !output->mismatches)
            continue;
        g_autofree MismatchSample *sample = mismatch_sample_new(output);
        Match again = try_mutation(&other->session, sample, diagnosis->spec, mutation);
        if (!again.hits)
            return false;
        evidence_bits += again.evidence_bits + 4;
    }
    return evidence_bits >= MIN_EVIDENCE_BITS;
}

static ShortString describe_fill(const InputMutation *mutation, double weight)
{
    const char *what = mutation->text.text;
    if (fabs(weight + 1) < 0.01)
        return text_short("it gives %s the wrong sign", what);
    if (weight != 0)
        return text_short("it counts %s %.3g times", what, weight);
    return mutation->fill == 1 ? text_short("it takes %s as all ones", what)
                               : text_short("it leaves out %s", what);
}

static void suggest_format(const DiagnosisContext *diagnosis, const InputMutation *mutation,
                           Finding *finding)
{
    const Problem *problem = diagnosis->session->problem;
    for (int i = 0; i < problem->param_count && !finding->next.settings; i++) {
        const Param *param = &problem->params[i];
        if (param->value.kind != VALUE_WORD || format_find(param->value.word) != mutation->format)
            continue;
        ShortString setting = text_short("%s=%s", param->name, mutation->other_format->name);
        g_autoptr(Problem) other = rerun_resolve(diagnosis, setting.text);
        if (other)
            finding_set(finding, "%s", setting.text);
    }
}

/* The case in which the mutation would change nothing. */
static void suggest(DiagnosisContext *diagnosis, const InputMutation *mutation,
                    Hypothesis *hypothesis)
{
    Finding *finding = hypothesis->finding;
    int spec = mutation->spec;
    if (mutation->kind == MUTATE_RECODE) {
        suggest_format(diagnosis, mutation, finding);
    } else if (mutation->kind == MUTATE_ROUND && diagnosis->cause == CAUSE_ROUNDING) {
        tolerance_advice_give(diagnosis, finding);
        hypothesis->tried = true;
    } else if (mutation->kind == MUTATE_FILL && mutation->axis != AXIS_FLAT) {
        bool half = mutation->period >= 64 && mutation->from == mutation->period / 2;
        if (half && diagnosis->result->device.wave == 64 &&
            context_facts(diagnosis).has_wave_operations) {
            finding->next.device =
                g_strdup(device_target_with_other_wave(&diagnosis->result->device));
            hypothesis->if_passes = "the kernel takes a wave to be 32 lanes; here it is 64";
        } else if (mutation->from > 0) {
            rerun_resize(diagnosis, finding, spec, mutation->axis, mutation->from);
        }
    } else if (mutation->kind == MUTATE_RESTRIDE && mutation->from == 0) {
        const Layout *layout = &diagnosis->session->problem->tensors[spec].layout;
        int axis = layout->rank - 2;
        if (axis >= 0 && mutation->layout.strides[axis] >= layout->shape[axis + 1])
            rerun_restride(diagnosis, finding, spec, axis, mutation->layout.strides[axis]);
    }
}

static Hypothesis hypothesis_of(const MismatchSample *sample, FindingKind kind, int hits,
                                const char *when, const char *advice)
{
    Finding *finding = hypothesis_finding(sample, kind, hits);
    finding_append(finding, "%s %s what the reference gives when %s. %s",
                   finding_subject(finding).text, finding_verb(finding, "is", "are"), when, advice);
    return hypothesis_from_sample(sample, finding, STRENGTH_MODEL, hits);
}

static void note_mutation(const Problem *problem, const InputMutation *mutation,
                          FindingEvidence *evidence)
{
    if (mutation->spec != EVERY_INPUT)
        evidence->input = g_intern_string(problem->tensors[mutation->spec].name);
    evidence->format = mutation->other_format;
    if (mutation->kind == MUTATE_FILL)
        evidence->input_range = (AxisRange){
            .axis = mutation->axis,
            .extent = mutation->extent,
            .first = mutation->from,
            .last = mutation->to - 1,
            .period = mutation->period < mutation->extent ? mutation->period : 0,
        };
}

/* Zeros, and NaN, come out of too many mutations to point at one. */
static bool is_matchable(const DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    bool informative = false;
    for (int i = 0; i < sample->wrong_count; i++)
        informative |= sample->wrong[i].got != 0 && isfinite(sample->wrong[i].got);
    return informative && !sample->output->spec->expected;
}

/* Then no misread input fits, and hundreds of mutations are saved. The least cases try them all,
 * since the comparison does not look at every index. */
static bool uses_right_elements(DiagnosisContext *diagnosis)
{
    if (context_cost(diagnosis->session->problem, &diagnosis->result->device) < TINY_COST / 8)
        return false;
    const GArray *axes = dependence_of_sample(diagnosis);
    return axes->len && !dependence_lead(axes);
}

/* Takes over `mutations`. */
static Hypothesis search(DiagnosisContext *diagnosis, GArray *mutations)
{
    g_autoptr(GArray) list = mutations;
    const Hint *hint = diagnosis->hint;
    for (guint i = 0; i < list->len && is_matchable(diagnosis); i++) {
        const InputMutation *mutation = &g_array_index(list, InputMutation, i);
        if (hint && !(hint->has_mutation && mutation_is_like(mutation, &hint->mutation)))
            continue;
        /* The comparison of dependences comes later, and needs its share. */
        if (!hint && i >= FIRST_MUTATIONS && diagnosis->budget < DEPENDENCE_EXPERIMENTS) {
            diagnosis->cut_short = true;
            break;
        }
        if (!hint && i == FIRST_MUTATIONS && uses_right_elements(diagnosis))
            break;
        if (!context_can_run(diagnosis))
            break;
        Match found =
            try_mutation(diagnosis->session, diagnosis->sample, diagnosis->spec, mutation);
        if (!found.hits || is_coincidence(diagnosis, &found) ||
            !is_confirmed(diagnosis, mutation, found.evidence_bits))
            continue;
        ShortString when =
            mutation->kind == MUTATE_FILL ? describe_fill(mutation, found.weight) : mutation->text;
        Hypothesis hypothesis =
            hypothesis_of(diagnosis->sample,
                          mutation->kind == MUTATE_ROUND ? FINDING_PRECISION : FINDING_NEAR_MISS,
                          found.hits, when.text,
                          found.weight ? "Look for a wrong factor, a clamped index, or ranges "
                                         "that overlap."
                                       : mutation->advice);
        note_mutation(diagnosis->session->problem, mutation, &hypothesis.finding->evidence);
        if (diagnosis->sample->wrong_count > 1 && !mismatch_sample_varies(diagnosis->sample))
            finding_append(hypothesis.finding,
                           "The wrong values are all alike, so other terms may give "
                           "the same; inputs that vary tell which.");
        suggest(diagnosis, mutation, &hypothesis);
        diagnosis->found = (Hint){.has_mutation = true, .mutation = *mutation};
        return hypothesis;
    }
    return (Hypothesis){0};
}

Hypothesis near_miss_detect_formats(DiagnosisContext *diagnosis)
{
    /* Bits read as another format give large errors, and a narrower one gives rounding. */
    if (diagnosis->cause == CAUSE_LOGIC)
        return (Hypothesis){0};
    Hypothesis hypothesis = search(diagnosis, mutation_table_formats(diagnosis->session->problem));
    hypothesis.strength = STRENGTH_PROOF;
    return hypothesis;
}

Hypothesis near_miss_detect_inputs(DiagnosisContext *diagnosis)
{
    const Problem *problem = diagnosis->session->problem;
    if (!is_matchable(diagnosis) || (diagnosis->has_smaller && !diagnosis->hint))
        return (Hypothesis){0};
    /* With few experiments to spare, every axis is taken to be summed. */
    bool measures = context_is_small(diagnosis) && !diagnosis->hint;
    g_autofree unsigned *summed = g_new(unsigned, problem->tensor_count);
    for (int i = 0; i < problem->tensor_count; i++)
        summed[i] = measures ? dependence_summed_axes(diagnosis, i) : ~0U;
    return search(diagnosis, mutation_table_indices(problem, diagnosis->sample->output->spec,
                                                    problem->wave, summed));
}

/* A large case that could not be shrunk has only a few experiments, and these are the likeliest. */
Hypothesis near_miss_detect_tails(DiagnosisContext *diagnosis)
{
    const Problem *problem = diagnosis->session->problem;
    if (context_is_small(diagnosis) || !comparison_has_separate_sums(diagnosis->sample->output))
        return (Hypothesis){0};
    g_autofree unsigned *summed = g_new(unsigned, problem->tensor_count);
    memset(summed, 0xff, problem->tensor_count * sizeof *summed);
    GArray *all =
        mutation_table_indices(problem, diagnosis->sample->output->spec, problem->wave, summed);
    return search(diagnosis, g_array_set_size(all, MIN(all->len, 2)));
}

/* Other values that a kernel might use for a param, as settings. */
static char **variants_of(const Param *param)
{
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    const Value *value = &param->value;
    double numbers[5] = {0, 1};
    int count = 0;
    if (value->kind == VALUE_BOOLEAN) {
        g_strv_builder_add(
            settings, text_short("%s=%s", param->name, value->boolean ? "false" : "true").text);
    } else if (value->kind == VALUE_WORD && param->choices && !format_find(value->word)) {
        for (const char *const *choice = param->choices; *choice; choice++)
            if (!g_str_equal(*choice, value->word))
                g_strv_builder_add(settings, text_short("%s=%s", param->name, *choice).text);
    } else if (value->kind == VALUE_INTEGER && !param->is_size) {
        numbers[2] = (double)value->integer - 1;
        numbers[3] = (double)value->integer + 1;
        count = 4;
    } else if (value->kind == VALUE_REAL) {
        numbers[2] = value->real * value->real;
        numbers[3] = 1 / value->real;
        numbers[4] = -value->real;
        count = 5;
    }
    for (int i = 0; i < count; i++)
        if (isfinite(numbers[i]))
            g_strv_builder_add(settings, text_short("%s=%.12g", param->name, numbers[i]).text);
    return g_strv_builder_end(settings);
}

static bool has_same_tensors(const Problem *problem, const Problem *other)
{
    if (other->tensor_count != problem->tensor_count)
        return false;
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *a = &problem->tensors[i], *b = &other->tensors[i];
        if (!g_str_equal(a->name, b->name) || a->role != b->role ||
            (b->generator && !a->generator) ||
            layout_elements(&a->layout) != layout_elements(&b->layout))
            return false;
    }
    return true;
}

static Match try_setting(DiagnosisContext *diagnosis, const char *setting)
{
    const Session *session = diagnosis->session;
    g_autoptr(Problem) other = rerun_resolve(diagnosis, setting);
    if (!other || !has_same_tensors(session->problem, other) || !context_can_run(diagnosis))
        return (Match){0};
    g_autoptr(Reference) reference =
        reference_new(session->device, other, session->reference->timeout, NULL, NULL);
    g_autoptr(GArray) expected_outputs =
        reference ? reference_compute(reference, session->values, NULL, NULL) : NULL;
    return expected_outputs
               ? match(diagnosis->sample, expected_at(expected_outputs, diagnosis->spec), NULL)
               : (Match){0};
}

Hypothesis near_miss_detect_params(DiagnosisContext *diagnosis)
{
    const Problem *problem = diagnosis->session->problem;
    for (int i = 0; i < problem->param_count && is_matchable(diagnosis); i++) {
        const Param *param = &problem->params[i];
        g_auto(GStrv) settings = variants_of(param);
        for (char **setting = settings; *setting; setting++) {
            if (diagnosis->hint && !g_str_equal(*setting, diagnosis->hint->setting.text))
                continue;
            Match found = try_setting(diagnosis, *setting);
            if (found.evidence_bits < MIN_EVIDENCE_BITS / 2.0 || is_coincidence(diagnosis, &found))
                continue;
            g_autofree char *value = value_text(&param->value);
            Hypothesis hypothesis =
                hypothesis_of(diagnosis->sample, FINDING_NEAR_MISS, found.hits,
                              text_short("%s, and it is %s", *setting, value).text,
                              "Check that the kernel is passed it, and uses it.");
            finding_set(hypothesis.finding, "%s", *setting);
            diagnosis->found = (Hint){.setting = text_short("%s", *setting)};
            return hypothesis;
        }
    }
    return (Hypothesis){0};
}
