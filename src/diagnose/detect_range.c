#include "base/paths.h"
#include "diagnose/dependence.h"
#include "diagnose/detectors.h"
#include "diagnose/rerun.h"
#include "verify/region.h"

#include <inttypes.h>

#define INDEX_LIMIT (INT64_C(1) << 31)

static int64_t span_bytes(const TensorSpec *spec)
{
    return format_bytes(spec->format, layout_span(&spec->layout));
}

/* In elements or in bytes, whichever is more. */
static int64_t reach(const TensorSpec *spec)
{
    return spec->of_reference ? 0 : MAX(span_bytes(spec), layout_span(&spec->layout));
}

static const TensorSpec *widest(const Problem *problem)
{
    const TensorSpec *found = &problem->tensors[0];
    for (int i = 1; i < problem->tensor_count; i++)
        if (reach(&problem->tensors[i]) > reach(found))
            found = &problem->tensors[i];
    return found;
}

/* The first element, in flat order, whose offset is at least `limit`. */
static int64_t first_beyond(const Layout *layout, int64_t limit)
{
    int64_t index[RANK_LIMIT] = {0}, rest = layout_span(layout) - 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t stride = layout->strides[axis];
        rest -= (layout->shape[axis] - 1) * stride;
        if (stride && limit > rest)
            index[axis] = (limit - rest + stride - 1) / stride;
        limit -= index[axis] * stride;
    }
    return layout_flat(layout, index);
}

/* Halves one param, the largest that will do, until every offset fits. */
static char *narrowing_setting(const DiagnosisContext *diagnosis)
{
    const Problem *problem = diagnosis->result->problem;
    char *best = NULL;
    int64_t largest = 0;
    for (int i = 0; i < problem->param_count; i++) {
        const int64_t *number;
        for (int64_t item = 0; (number = rerun_number(&problem->params[i], item)); item++) {
            for (int64_t value = *number / 2; *number > largest && value > 0; value /= 2) {
                g_autofree char *setting = rerun_setting(&problem->params[i], item, value);
                g_autoptr(Problem) other = rerun_resolve(diagnosis, setting);
                if (other && reach(widest(other)) <= INDEX_LIMIT) {
                    g_free(best);
                    best = g_steal_pointer(&setting);
                    largest = *number;
                }
            }
        }
    }
    return best;
}

/* Whether an output goes wrong only where it is at least as far along as the wide tensor is. */
static bool starts_late(const DiagnosisContext *diagnosis, const TensorSpec *wide)
{
    const Comparison *output = diagnosis->sample->output;
    double along = (double)output->first.flat / (double)output->elements;
    return along > 0 && along >= 0.5 * (double)INDEX_LIMIT / (double)reach(wide);
}

Hypothesis detect_range_index_width(DiagnosisContext *diagnosis)
{
    const TensorSpec *wide = widest(diagnosis->result->problem);
    if (reach(wide) <= INDEX_LIMIT)
        return (Hypothesis){0};
    g_autofree char *setting = narrowing_setting(diagnosis);
    Verdict verdict =
        setting ? rerun_verdict(diagnosis, &(Experiment){.settings = (char *[]){setting, NULL}})
                : VERDICT_ERROR;
    bool failed = verdict == VERDICT_FAIL || verdict == VERDICT_FAULT;
    /* A smaller case that fails alike, for another reason, tells as much as that run would. */
    failed |=
        verdict != VERDICT_PASS && diagnosis->sample && diagnosis->has_smaller && !diagnosis->hint;
    if (failed || (verdict != VERDICT_PASS && diagnosis->sample && !starts_late(diagnosis, wide)))
        return (Hypothesis){0};

    const Layout *layout = &wide->layout;
    bool elements = layout_span(layout) > INDEX_LIMIT;
    int64_t flat =
        first_beyond(layout, elements ? INDEX_LIMIT : INDEX_LIMIT * 8 / wide->format->bits);
    Finding *finding = finding_new(
        FINDING_INDEX_WIDTH, wide->name,
        "%s spans %s elements (%s), and a 32-bit %s ends at 2^31. The first element past that is "
        "%s%s, at offset %s.",
        wide->name, text_count(layout_span(layout)).text, text_bytes((double)span_bytes(wide)).text,
        elements ? "index" : "byte offset", wide->name, layout_index_text(layout, flat).text,
        text_count(layout_offset(layout, flat)).text);
    finding->flat = flat;
    finding->evidence.elements = layout_elements(layout);
    if (diagnosis->sample) {
        const Comparison *output = diagnosis->sample->output;
        finding_append(finding, "The first wrong one is %s.",
                       axis_element(output->spec, output->first.flat).text);
    }
    finding_append(finding, "Widen an index to 64 bits before it is multiplied.");
    if (setting)
        finding_set(finding, "%s", setting);
    if (verdict == VERDICT_PASS)
        finding_append(finding, "With %s every offset fits, and it passes.", setting);
    return (Hypothesis){
        .finding = finding, .strength = STRENGTH_PROOF, .share = 1, .located = true, .tried = true};
}

typedef struct {
    double least, most, mean, deviation;
    bool special; /* NaN or infinity */
} Summary;

/* Of a sample of a floating-point input; all zeros for any other tensor. */
static Summary summarise(const DiagnosisContext *diagnosis, int spec)
{
    const TensorSpec *own = &diagnosis->session->problem->tensors[spec];
    int64_t elements = layout_elements(&own->layout);
    if (own->role != ROLE_INPUT || own->format->kind != FORMAT_FLOAT || !elements)
        return (Summary){0};
    const TensorHandle *values = input_data_at(diagnosis->session->values, spec)->handle;
    Summary summary = {.least = INFINITY, .most = -INFINITY};
    double count = 0, squares = 0;
    for (int64_t i = 0; i < elements; i += elements / (1 << 18) + 1) {
        double value = handle_at(values, i);
        summary.special |= !isfinite(value);
        if (!isfinite(value))
            continue;
        summary.least = MIN(summary.least, value);
        summary.most = MAX(summary.most, value);
        double step = value - summary.mean;
        summary.mean += step / ++count;
        squares += step * (value - summary.mean);
    }
    summary.deviation = sqrt(squares / MAX(count, 1));
    return summary;
}

/* Tamer values for the inputs that are large or special; failing those, positive ones for all. */
static void suggest_tame_inputs(const DiagnosisContext *diagnosis, Hypothesis *hypothesis)
{
    const Problem *problem = diagnosis->session->problem;
    bool special = false;
    for (int i = 0; i < problem->tensor_count; i++) {
        Summary summary = summarise(diagnosis, i);
        const char *name = problem->tensors[i].name;
        if (MAX(-summary.least, summary.most) <= 10 && !summary.special)
            continue;
        finding_append(hypothesis->finding, "%s runs from %.3g to %.3g%s.", name, summary.least,
                       summary.most, summary.special ? ", with NaN or infinity" : "");
        finding_set(hypothesis->finding, "%s.generator=uniform -1 1", name);
        special |= summary.special;
        hypothesis->if_passes =
            special ? "look at what becomes of those values: inf - inf and 0 times inf are NaN"
                    : "look for an exp, a square or a sum that overflows or underflows there";
    }
    for (int i = 0; i < problem->tensor_count && !hypothesis->if_passes; i++)
        if (problem->tensors[i].role == ROLE_INPUT &&
            problem->tensors[i].format->kind == FORMAT_FLOAT)
            finding_set(hypothesis->finding, "%s.generator=uniform 0.5 1.5",
                        problem->tensors[i].name);
    if (!hypothesis->if_passes)
        hypothesis->if_passes =
            "look for a division by zero, or the root or logarithm of a negative";
}

Hypothesis detect_range_non_finite(DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    const Comparison *output = sample->output;
    if (!output->non_finite)
        return (Hypothesis){0};
    Region region =
        region_of(output->spec, comparison_grades(output), GRADE_NON_FINITE, GRADE_NON_FINITE);
    Element first = comparison_element(output, region.first_flat);
    Finding *finding = finding_in_region(FINDING_NON_FINITE, sample->name, &region);
    finding_append(finding, "In %s (%s) %s; %s%s is %g for %.6g.", finding_elements(finding).text,
                   finding->evidence.region.text,
                   isfinite(first.want)
                       ? "the kernel has NaN or infinity and the reference does not"
                       : "the kernel loses the reference's NaN or infinity",
                   sample->name, layout_index_text(&output->spec->layout, first.flat).text,
                   isnan(first.got) ? NAN : first.got, isnan(first.want) ? NAN : first.want);
    /* What overflows in one element of a row often makes zeros of the others. */
    int spoiled = 0;
    for (int i = 0; i < sample->wrong_count; i++)
        spoiled += sample->wrong[i].grade == GRADE_NON_FINITE || sample->wrong[i].got == 0;
    Hypothesis hypothesis = {.finding = finding,
                             .strength = STRENGTH_NON_FINITE,
                             .share = MAX((double)spoiled / sample->wrong_count, 0.5),
                             .located = true};
    if (isfinite(first.want))
        suggest_tame_inputs(diagnosis, &hypothesis);
    else if (isnan(first.want))
        finding_append(finding, "Comparisons, fmax and fmin drop a NaN.");
    return hypothesis;
}

static bool is_cancellation(DiagnosisContext *diagnosis, int spec)
{
    return !diagnosis->sample->output->expected.persistent &&
           dependence_summed_axes(diagnosis, spec) &&
           detect_precision_perturb(diagnosis) != CAUSE_LOGIC;
}

/* Values far from zero, close together, lose their differences in a sum of squares. They also reach
 * limits and branches that others do not, but those errors are not rounding's. */
Hypothesis detect_range_offset(DiagnosisContext *diagnosis)
{
    const Problem *problem = diagnosis->session->problem;
    bool mostly_finite = diagnosis->sample->output->non_finite * 2 < diagnosis->sample->written;
    for (int i = 0; i < problem->tensor_count && mostly_finite; i++) {
        Summary summary = summarise(diagnosis, i);
        if (!(summary.deviation > 0 && fabs(summary.mean) > 8 * summary.deviation))
            continue;
        const char *name = problem->tensors[i].name;
        ShortString setting = text_short("%s.generator=normal 0 %.2g", name, summary.deviation);
        if (rerun_verdict(diagnosis, &(Experiment){.settings = (char *[]){setting.text, NULL}}) !=
            VERDICT_PASS)
            continue;
        bool cancels = is_cancellation(diagnosis, i);
        /* A clamp that has been found says more. */
        if (!cancels && context_strength(diagnosis) >= STRENGTH_STRUCTURE)
            continue;
        Finding *finding = hypothesis_finding(diagnosis->sample,
                                              cancels ? FINDING_PRECISION : FINDING_DATA_DEPENDENT,
                                              diagnosis->sample->wrong_count);
        finding->evidence.input = g_intern_string(name);
        finding_append(
            finding,
            "%s has mean %.4g and deviation %.2g, and the same deviation with mean 0 passes. %s",
            name, summary.mean, summary.deviation,
            cancels
                ? "So digits are lost when large values are summed or cancel, as in mean(x^2) - "
                  "mean(x)^2. Subtract the mean first, or widen the sums."
                : "Look for what only such values reach: a branch, a clamp, or a finite "
                  "constant that stands for infinity.");
        finding_set(finding, "%s", setting.text);
        Hypothesis hypothesis = hypothesis_from_sample(
            diagnosis->sample, finding, cancels ? STRENGTH_MODEL : STRENGTH_DEPENDENCE,
            diagnosis->sample->wrong_count);
        hypothesis.tried = true;
        return hypothesis;
    }
    return (Hypothesis){0};
}

Finding *detect_range_file_overflow(const Session *session, int spec)
{
    const TensorSpec *own = &session->problem->tensors[spec];
    if (!own->generator || !generator_file(own->generator) || !session->values)
        return NULL;
    const TensorHandle *values = input_data_at(session->values, spec)->handle;
    Overflow overflow = generator_overflow(own->generator, values);
    if (!overflow.count)
        return NULL;
    double stored = handle_at(values, overflow.first);
    g_autofree char *file = paths_display(generator_file(own->generator));
    Finding *finding = finding_new(
        FINDING_WEAK_TEST, own->name,
        "%s value%s of %s overflow%s %s, the type of %s: %s%s is %.6g in the file, and %g in the "
        "test. Widen the type, or scale the values.",
        text_count(overflow.count).text, text_plural(overflow.count), file,
        overflow.count == 1 ? "s" : "", own->format->name, own->name, own->name,
        layout_index_text(&own->layout, overflow.first).text, overflow.value,
        isnan(stored) ? NAN : stored);
    finding->flat = overflow.first;
    finding->evidence = (FindingEvidence){.elements = overflow.count, .format = own->format};
    return finding;
}
