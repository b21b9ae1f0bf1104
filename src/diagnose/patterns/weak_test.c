/* What a pass does not show. */
#include "diagnose/patterns/patterns.h"
#include "verify/overview.h"

enum {
    SAMPLES = 2048
};

/* `values` is NULL for zeros. */
static bool would_pass(const Comparison *output, const TensorHandle *values)
{
    /* A sample nearly always decides it, and has been fetched already. */
    for (int64_t i = 0, count = MIN(output->elements, SAMPLES); i < count; i++) {
        int64_t flat = comparison_sample(output, i, count).flat;
        double got = values ? handle_at(values, flat) : 0;
        if (comparison_outcome(output, &output->expected, flat, got) > JUDGED_EXCUSED)
            return false;
    }
    for (int64_t flat = 0; flat < output->elements; flat++) {
        double got = values ? handle_at(values, flat) : 0;
        if (comparison_outcome(output, &output->expected, flat, got) > JUDGED_EXCUSED)
            return false;
    }
    return true;
}

static Element largest_of(const Comparison *output)
{
    int64_t largest = overview_of(output->want, INFINITY).largest;
    largest = largest == NO_FLAT ? 0 : largest;
    comparison_prefetch(output, &largest, 1);
    return comparison_element(output, largest);
}

/* `flat` is an element that shows it, or -1. */
static Finding *with_evidence(Finding *finding, int64_t flat, FindingEvidence evidence)
{
    finding->flat = flat;
    finding->evidence = evidence;
    return finding;
}

static Finding *find_idle(const Comparison *output, const TensorHandle *start)
{
    bool zeros = would_pass(output, NULL);
    if (!zeros && !(start && would_pass(output, start)))
        return NULL;
    Element element = largest_of(output);
    const char *name = output->spec->name;
    return with_evidence(
        finding_new(FINDING_WEAK_TEST, name,
                    "A kernel that %s %s would pass: the largest value of the reference is "
                    "%.3g, and an error "
                    "of %.3g is allowed there. %s",
                    zeros ? "wrote only zeros to" : "never touched", name, element.want,
                    element.allowed,
                    output->bound.tolerance.kind == TOLERANCE_GIVEN && element.want != 0
                        ? "Remove the tolerance, and one is derived."
                        : "Choose inputs or sizes that give a result to check."),
        element.flat, (FindingEvidence){.elements = output->elements});
}

/* With no magnitudes, a few huge values widen the bound of all the rest. */
static Finding *find_swamped(const Comparison *output)
{
    double floor = output->bound.growth * output->bound.typical;
    int64_t count = MIN(output->elements, SAMPLES), swamped = 0;
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(comparison_sample(output, i, count).want);
        swamped += size >= output->spec->format->min_normal && size < floor;
    }
    if (swamped * 4 < count)
        return NULL;
    Element element = largest_of(output);
    const char *name = output->spec->name;
    return with_evidence(
        finding_new(FINDING_WEAK_TEST, name,
                    "About %.0f%% of %s would pass as zeros: values as large as %.3g widen "
                    "the bound of every element by %.3g. Have the reference give "
                    "%s.magnitude, or set a tolerance.",
                    100.0 * (double)swamped / (double)count, name, element.want, floor, name),
        element.flat,
        (FindingEvidence){
            .elements = output->elements, .sampled = (int)count, .matched = (int)swamped});
}

/* Where terms are far larger than their result, the bound can be as wide as the whole output. */
static Finding *find_unbounded(const Comparison *output)
{
    const Bound *bound = &output->bound;
    if (bound->tolerance.kind != TOLERANCE_DERIVED || bound->largest < bound->format->min_normal)
        return NULL;
    int64_t count = MIN(output->elements, SAMPLES), unbounded = 0;
    Element example = {0};
    for (int64_t i = 0; i < count; i++) {
        Element element = comparison_sample(output, i, count);
        double rounding = element.allowed - bound_ulp(bound, element.want);
        if (rounding > MAX(bound->largest, fabs(element.want)) && !unbounded++)
            example = element;
    }
    if (unbounded * 100 < count)
        return NULL;
    const char *name = output->spec->name;
    return with_evidence(
        finding_new(FINDING_WEAK_TEST, name,
                    "About %.0f%% of %s would pass with almost any value: its terms are so large "
                    "there that an error of %.3g is allowed, and %s only reaches %.3g. Choose "
                    "inputs nearer zero, or set %s.temporaries=0 if the kernel rounds only its "
                    "result.",
                    100.0 * (double)unbounded / (double)count, name, example.allowed, name,
                    bound->largest, name),
        example.flat,
        (FindingEvidence){
            .elements = output->elements, .sampled = (int)count, .matched = (int)unbounded});
}

static Finding *find_excused(const Comparison *output)
{
    if (output->excused * 4 < output->elements)
        return NULL;
    return with_evidence(
        finding_new(FINDING_WEAK_TEST, output->spec->name,
                    "%s of the %s elements of %s are beyond the bound and pass unchecked, since "
                    "they underflow, or their magnitude is NaN or past the range of %s. Choose "
                    "inputs of a more moderate size.",
                    text_count(output->excused).text, text_count(output->elements).text,
                    output->spec->name, output->bound.compute->name),
        -1, (FindingEvidence){.elements = output->excused});
}

static Finding *find_non_finite(const Comparison *output)
{
    const Format *format = output->spec->format;
    int64_t nans = 0, beyond = 0, count = MIN(output->elements, SAMPLES);
    for (int64_t i = 0; i < count; i++) {
        double want = comparison_sample(output, i, count).want;
        nans += isnan(want) != 0;
        beyond += format->kind == FORMAT_FLOAT && fabs(want) > format->max;
    }
    if ((nans + beyond) * 2 <= count)
        return NULL;
    ShortString kind = text_short("%s%s%s%s", nans ? "NaN" : "", nans && beyond ? " or " : "",
                                  beyond ? "past the range of " : "", beyond ? format->name : "");
    return with_evidence(
        finding_new(FINDING_WEAK_TEST, output->spec->name,
                    "The reference is %s in %d%% of %s, where a wrong kernel is likely to give "
                    "the same. Choose inputs that give a result to check.",
                    kind.text, (int)(100 * (nans + beyond) / count), output->spec->name),
        -1,
        (FindingEvidence){
            .elements = output->elements, .sampled = (int)count, .matched = (int)(nans + beyond)});
}

static Finding *find_low_bits(const Comparison *output)
{
    if (output->spec->format->kind == FORMAT_FLOAT || output->spec->format->bits < 64)
        return NULL;
    Element element = largest_of(output);
    const char *name = output->spec->name;
    if (!(fabs(element.want) > 0x1p53))
        return NULL;
    return with_evidence(
        finding_new(FINDING_WEAK_TEST, name,
                    "The low bits of %s are not checked: it reaches %.3g, and a reference "
                    "holds 53 bits. Describe it as pairs of ui32 to check them all.",
                    name, element.want),
        element.flat, (FindingEvidence){.elements = output->elements});
}

static bool takes_reals(const Problem *problem)
{
    for (int i = 0; i < problem->tensor_count; i++)
        if (problem->tensors[i].role == ROLE_INPUT &&
            problem->tensors[i].format->kind == FORMAT_FLOAT)
            return true;
    return false;
}

/* Integer arithmetic is meant to wrap, and a conversion from reals hardly ever is. */
static Finding *find_wrapped(const Comparison *output)
{
    HandleWindow want_window = {.tensor = output->want};
    const Format *format = output->spec->format;
    if (format->kind == FORMAT_FLOAT || !takes_reals(output->problem))
        return NULL;
    int64_t wrapped = 0, first = 0;
    for (int64_t flat = 0; flat < output->elements; flat++) {
        double want = handle_window_at(&want_window, flat);
        if ((want >= format->max + 1 || want <= format->lowest - 1) &&
            fabs(comparison_element(output, flat).got - CLAMP(want, format->lowest, format->max)) >
                format->max / 2 &&
            !wrapped++)
            first = flat;
    }
    if (!wrapped)
        return NULL;
    Element element = comparison_element(output, first);
    return with_evidence(
        finding_new(FINDING_WEAK_TEST, output->spec->name,
                    "%s element%s of %s wrapped round the range of %s, as %.6g did to %.0f, "
                    "and that passes. If the kernel should saturate, clamp in the reference.",
                    text_count(wrapped).text, text_plural(wrapped), output->spec->name,
                    format->name, element.want, element.got),
        first, (FindingEvidence){.elements = wrapped});
}

Finding *weak_test_find(const Comparison *output, const TensorHandle *start)
{
    static Finding *(*const others[])(const Comparison *) = {
        find_excused, find_swamped, find_unbounded, find_low_bits, find_wrapped};
    if (output->elements == 0)
        return NULL;
    Finding *finding = find_non_finite(output);
    if (!finding)
        finding = find_idle(output, start);
    for (size_t i = 0; !finding && i < G_N_ELEMENTS(others); i++)
        finding = others[i](output);
    return finding;
}

Finding *weak_test_find_unchecked(const TensorSpec *spec)
{
    if (!spec->unchecked)
        return NULL;
    FindingEvidence evidence = {.elements = layout_elements(&spec->layout)};
    Finding *finding = finding_from_evidence(FINDING_WEAK_TEST, spec->name, &evidence);
    finding_append(finding,
                   "The output %s is not checked, so this pass says nothing of it. The explorer "
                   "shows it, and --dump saves it.",
                   spec->name);
    return finding;
}
