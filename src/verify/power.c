#include "verify/power.h"

#include "verify/drift.h"
#include "verify/overview.h"

enum {
    SAMPLES = 8192,
    ENOUGH_WITNESSES = 16,
    MAX_TERMS_WITHOUT_SUM = 4, /* a function of one element counts its roundings as terms */
};

/* The least factors, less 1, that take some element out of its bound: inwards and outwards. */
typedef struct {
    double least[2];
} Reach;

typedef struct {
    Reach bound, firm; /* with and without the allowance for noise */
    int64_t checked;   /* finite elements that are held to the bound */
    int64_t witnesses; /* of those, the ones that a dropped term would take out of it */
    int64_t by_one;    /* and the ones that a change of 1 would */
    bool fractions;    /* some value of the reference is not a whole number */
} Survey;

/* Works on absolute values. A scaled value fails once it rounds past the last allowed value. */
static void reach_add(Reach *reach, const Bound *bound, const Element *element, double allowed)
{
    const Format *format = bound->format;
    double sign = copysign(1, element->want);
    double got = sign * element->got, want = fabs(element->want);
    double centre = fabs(bound_centre(bound, element->want));
    double edge = sign > 0 ? format->max : -format->lowest;

    /* The kernel's value before its last rounding is between these. */
    double half_step = bound_ulp(bound, got) / 2, low = got - half_step, high = got + half_step;
    if (want >= low && want <= high) {
        low = MIN(got, want);
        high = MAX(got, want);
    }
    if (!(low > 0))
        return;

    double top = centre + allowed, step = bound_ulp(bound, top);
    if (top < edge)
        reach->least[1] = MIN(reach->least[1], (floor(top / step) + 0.5) * step / low - 1);
    double bottom = centre - allowed;
    step = bound_ulp(bound, bottom);
    if (bottom > 0)
        reach->least[0] = MIN(reach->least[0], 1 - (ceil(bottom / step) - 0.5) * step / high);
    else if (format->lowest < 0)
        reach->least[0] = MIN(reach->least[0], 1 + (step - bottom) / low);
}

static void survey_add(Survey *survey, const Comparison *output, const Element *element)
{
    const Bound *bound = &output->bound;
    double magnitude = comparison_magnitude(output, element->flat), size = fabs(element->want);
    if (!comparison_is_checked(output, element))
        return;
    reach_add(&survey->bound, bound, element, element->allowed);
    if (bound->noise > 0)
        reach_add(&survey->firm, bound, element, element->allowed - bound_noise(bound, magnitude));

    /* A sum's magnitude is its size plus the root of its terms' squares. A reference may have added
     * other roundings to it; the root is seldom more than a usual element. */
    double root = output->expected.magnitude ? MIN(magnitude - size, bound->largest / 3) : 0;
    double term = MAX(root / sqrt(bound->terms), size / bound->terms);
    double room =
        element->allowed + fabs(element->got - element->want) + bound_ulp(bound, element->want) / 2;
    survey->checked++;
    survey->witnesses += term > room;
    survey->by_one += 1 > room;
    survey->fractions |= size != floor(size);
}

static Survey survey_of(const Comparison *output, int64_t count)
{
    Survey survey = {.bound = {{INFINITY, INFINITY}}, .firm = {{INFINITY, INFINITY}}};
    for (int64_t i = 0; i < count; i++) {
        Element element = comparison_sample(output, i, count);
        survey_add(&survey, output, &element);
    }
    return survey;
}

/* For an output whose few telling elements the sample missed. */
static void survey_largest(Survey *survey, const Comparison *output)
{
    Overview overview = overview_of(output->want, output->bound.format->max);
    if (overview.largest_size > 0) {
        comparison_prefetch(output, &overview.largest, 1);
        Element element = comparison_element(output, overview.largest);
        survey_add(survey, output, &element);
    }
}

static double least_caught(const Comparison *output, const Survey *survey, int direction)
{
    int side = direction > 0;
    double by_drift = MAX(survey->firm.least[side], drift_least_caught(output, direction));
    return MIN(survey->bound.least[side], by_drift);
}

/* Rounded up, so that what is shown is caught. */
static double two_digits(double value)
{
    if (!isfinite(value))
        return value;
    double unit = pow(10, floor(log10(MAX(value, 1e-17))) - 1);
    return g_ascii_strtod(text_short("%.2g", (floor(value / unit) + 1) * unit).text, NULL);
}

static Dropped judge_dropped(const Comparison *output, const Survey *survey, double relative)
{
    int64_t terms = output->spec->terms;
    if (terms < 0)
        return DROPPED_UNKNOWN;
    bool apart = comparison_has_separate_sums(output);
    if (terms <= (apart ? 1 : MAX_TERMS_WITHOUT_SUM))
        return DROPPED_NO_SUM;
    /* Under a square root, as in a norm, a term moves the result by half its share. */
    if (!apart)
        return relative < 0.5 / (double)terms ? DROPPED_CAUGHT : DROPPED_MISSED;
    int64_t witnesses = MAX(survey->witnesses, survey->fractions ? 0 : survey->by_one);
    int64_t needed = MIN(ENOUGH_WITNESSES, survey->checked / 2 + 1);
    return witnesses >= needed ? DROPPED_CAUGHT : DROPPED_MISSED;
}

Power power_measure(const Comparison *output)
{
    g_assert(output->mismatches == 0);
    if (output->elements == 0)
        return (Power){.dropped = DROPPED_NO_SUM};
    const Bound *bound = &output->bound;
    Survey survey = survey_of(output, MIN(output->elements, SAMPLES));
    bool absolute = bound->tolerance.atol > 0;
    if (output->elements > SAMPLES && (absolute || !(survey.bound.least[1] < 1)))
        survey_largest(&survey, output);
    double relative =
        two_digits(MAX(least_caught(output, &survey, -1), least_caught(output, &survey, 1)));
    /* Whole numbers that must be exact leave nothing finer to ask for. */
    bool finest = bound->tolerance.kind == TOLERANCE_EXACT && isfinite(relative);
    double fair = bound->epsilon > 0 ? MAX(0.01, 4 * bound->epsilon) : 4 / bound->format->max;
    return (Power){
        .relative = relative,
        .dropped = judge_dropped(output, &survey, relative),
        .coarse = !finest && relative > MAX(fair, 0.01),
    };
}

Power power_weaker(Power one, Power other)
{
    return (Power){
        .relative = MAX(one.relative, other.relative),
        .dropped = MAX(one.dropped, other.dropped),
        .coarse = one.coarse || other.coarse,
    };
}

bool power_is_weak(const Power *power)
{
    return power->coarse || power->dropped == DROPPED_MISSED;
}

ShortString power_relative_text(const Power *power)
{
    if (power->relative >= 1e-4 && power->relative < 1e3)
        return text_short("%g%%", 100 * power->relative);
    return text_short("%.2g", power->relative);
}

/* The length of the longest sum, of any kind, in which one dropped term would be caught. */
static int64_t longest_sum(const Power *power)
{
    return (int64_t)CLAMP(0.5 / power->relative, 0, 1e18);
}

ShortString power_text(const Power *power)
{
    if (!isfinite(power->relative))
        return text_short("catches no relative error, however large");
    if (power->relative == 0)
        return text_short("has no element to check");
    ShortString rest = {""};
    int64_t longest = longest_sum(power);
    if (power->dropped == DROPPED_CAUGHT)
        rest = text_short(", and one dropped term");
    else if (power->dropped == DROPPED_MISSED || (power->dropped == DROPPED_UNKNOWN && longest < 2))
        rest = text_short(", but may miss a dropped term");
    else if (power->dropped == DROPPED_UNKNOWN)
        rest = text_short(", and one dropped term in sums of up to %s", text_count(longest).text);
    return text_short("catches a relative error of %s%s", power_relative_text(power).text,
                      rest.text);
}

ShortString power_brief(const Power *power)
{
    if (!isfinite(power->relative))
        return text_short("weak: catches no relative error");
    if (power->relative == 0)
        return text_short("nothing to check");
    ShortString rest = {""};
    int64_t longest = longest_sum(power);
    if (power->dropped == DROPPED_CAUGHT)
        rest = text_short(", a dropped term");
    else if (power->dropped == DROPPED_UNKNOWN && longest > 1)
        rest = text_short(", 1 dropped term in %s", text_count(longest).text);
    else if (power->dropped != DROPPED_NO_SUM)
        rest = text_short(", may miss a dropped term");
    return text_short("%scatches %s error%s", power_is_weak(power) ? "weak: " : "",
                      power_relative_text(power).text, rest.text);
}
