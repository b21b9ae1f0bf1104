#include "diagnose/patterns/patterns.h"
#include "verify/region.h"

enum {
    LINES = 48,
    LINE_SAMPLES = 192,
};

/* got = ratio want + offset */
typedef struct {
    double ratio;
    double offset;
} Line;

typedef enum {
    FIT_RATIO,
    FIT_OFFSET,
    FIT_BOTH,
    FIT_COUNT,
} Fit;

static bool is_finite(const Element *element)
{
    return isfinite(element->got) && isfinite(element->want);
}

/* What rounding may leave between an element and a line through it. */
static double slack(const MismatchSample *sample, const Element *element, Line line)
{
    const Bound *bound = &sample->output->bound;
    return MAX(fabs(line.ratio), 1) * element->allowed + bound_ulp(bound, element->got) +
           bound_ulp(bound, line.offset) * (bound->epsilon > 0);
}

static Line least_squares(const Element *elements, int count, Fit fit)
{
    double n = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (int i = 0; i < count; i++) {
        if (!is_finite(&elements[i]))
            continue;
        n++;
        x += elements[i].want;
        y += elements[i].got;
        xx += elements[i].want * elements[i].want;
        xy += elements[i].want * elements[i].got;
    }
    if (fit == FIT_RATIO)
        return (Line){.ratio = xy / xx, .offset = 0};
    double ratio = fit == FIT_OFFSET ? 1 : (n * xy - x * y) / (n * xx - x * x);
    return (Line){.ratio = ratio, .offset = (y - ratio * x) / n};
}

/* The elements that are on the line; 0 unless it takes away most of their error, since errors just
 * past the bound are near any line. */
static int count_on_line(const MismatchSample *sample, const Element *elements, int count,
                         Line line)
{
    int hits = 0;
    double before = 0, after = 0;
    for (int i = 0; i < count; i++) {
        const Element *element = &elements[i];
        double left = fabs(element->got - line.ratio * element->want - line.offset);
        if (left <= slack(sample, element, line) * (sample->output->bound.epsilon ? 1 : 0.99)) {
            hits++;
            before += fabs(element->got - element->want);
            after += left;
        }
    }
    return after < 0.35 * before ? hits : 0;
}

static bool is_near(const MismatchSample *sample, double ratio, double candidate)
{
    Line line = {.ratio = candidate, .offset = 0};
    return candidate != 1 && fabs(ratio - candidate) < 0.02 * fabs(candidate - 1) &&
           count_on_line(sample, sample->wrong, sample->wrong_count, line) >=
               MATCH_THRESHOLD * sample->wrong_count;
}

/* The ratio in terms of a number that the kernel knows, or "". */
static ShortString name_in_terms_of(const MismatchSample *sample, double ratio, double slack,
                                    const char *name, double n)
{
    const struct {
        double value;
        const char *before, *after;
        bool twice; /* the name comes again at the end */
    } forms[] = {
        {n, "", ""},
        {1 / n, "1 / ", ""},
        {sqrt(n), "sqrt(", ")"},
        {1 / sqrt(n), "1 / sqrt(", ")"},
        {(n - 1) / n, "(", " - 1) / ", true},
        {n / (n - 1), "1 / (1 - 1 / ", ")"},
        {n / (n + 1), "1 / (1 + 1 / ", ")"},
        {sqrt((n - 1) / n), "sqrt(1 - 1 / ", ")"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (fabs(ratio - forms[i].value) < slack || is_near(sample, ratio, forms[i].value))
            return text_short(", which is %s%s%s%s", forms[i].before, name, forms[i].after,
                              forms[i].twice ? name : "");
    return (ShortString){0};
}

ShortString scaled_name_ratio(const MismatchSample *sample, double ratio, double slack)
{
    const Problem *problem = sample->output->problem;
    for (int i = 0; i < problem->param_count; i++) {
        const Param *param = &problem->params[i];
        bool is_list = param->value.kind == VALUE_LIST;
        for (int64_t j = 0; j < (is_list ? param->value.list.count : 1); j++) {
            const Value *value = is_list ? &param->value.list.items[j] : &param->value;
            if (value->kind != VALUE_INTEGER && value->kind != VALUE_REAL)
                continue;
            ShortString name = text_short(is_list ? "%s[%d]" : "%s", param->name, (int)j);
            double number = value->kind == VALUE_REAL ? value->real : (double)value->integer;
            ShortString text = name_in_terms_of(sample, ratio, slack, name.text, number);
            if (*text.text && number != -1)
                return text;
        }
    }
    return (ShortString){0};
}

static bool is_round(const MismatchSample *sample, double ratio)
{
    return is_near(sample, ratio, round(ratio)) || is_near(sample, ratio, 1 / round(1 / ratio));
}

static Hypothesis detect_line(const MismatchSample *sample, Fit fit)
{
    Line line = least_squares(sample->wrong, sample->wrong_count, fit);
    int hits = count_on_line(sample, sample->wrong, sample->wrong_count, line);
    if (hits < MATCH_THRESHOLD * sample->wrong_count || (fit != FIT_OFFSET && line.ratio == 0))
        return (Hypothesis){0};
    int zeros = 0;
    for (int i = 0; i < sample->wrong_count; i++)
        zeros += sample->wrong[i].got == 0;
    /* Any small factor would give zeros. */
    if (2 * zeros > sample->wrong_count)
        return (Hypothesis){0};
    ShortString name =
        fit == FIT_RATIO ? scaled_name_ratio(sample, line.ratio, 0) : (ShortString){0};
    /* A line can be drawn through any few points. */
    bool telling = mismatch_sample_varies(sample) && hits >= (fit == FIT_BOTH ? 6 : 3);
    bool constant = hits >= 3 && !mismatch_sample_varies(sample) &&
                    sample->wrong[0].want != sample->wrong[sample->wrong_count - 1].want;
    if (constant)
        return (Hypothesis){0};
    if (!telling && (fit != FIT_RATIO || !(*name.text || is_round(sample, line.ratio))))
        return (Hypothesis){0};

    static const char *const advice[FIT_COUNT] = {
        "Look for a factor that is missing or applied twice, a wrong count in a mean, or a sign.",
        "Look for a sum that does not start at zero, or a term that is missing or added twice.",
        "Check the scale, and the bias or zero point.",
    };
    Finding *finding = hypothesis_finding(sample, FINDING_SCALED, hits);
    FindingEvidence *evidence = &finding->evidence;
    evidence->factor = line.ratio;
    evidence->offset = line.offset;
    int digits = fabs(evidence->factor - 1) < 0.01 ? 6 : 4;
    ShortString times = text_short("%.*g times ", digits, evidence->factor);
    ShortString plus =
        text_short(" %s %.4g", evidence->offset < 0 ? "minus" : "plus", fabs(evidence->offset));
    finding_append(finding, "%s %s %sthe reference%s%s. %s", finding_subject(finding).text,
                   finding_verb(finding, "is", "are"), fit == FIT_OFFSET ? "" : times.text,
                   fit == FIT_RATIO ? "" : plus.text, name.text, advice[fit]);
    return hypothesis_from_sample(sample, finding, telling ? STRENGTH_EXACT_MODEL : STRENGTH_MODEL,
                                  hits);
}

static double square(double value)
{
    return value * value;
}

static double reciprocal(double value)
{
    return 1 / value;
}

static double complement(double value)
{
    return 1 - value;
}

static Hypothesis detect_function(const MismatchSample *sample)
{
    static const struct {
        double (*apply)(double);
        const char *text;
    } functions[] = {
        {square, "squared: look for a missing square root"},
        {sqrt, "under a square root: look for one too many"},
        {reciprocal, "inverted: look for a division the wrong way up"},
        {complement, "taken from 1: look for a wrong sign"},
        {exp, "as a power of e: look for a missing logarithm"},
        {log, "under a logarithm: look for a missing exp"},
        {trunc, "cut to a whole number: look for an integer variable, cast or division"},
    };
    for (size_t f = 0; f < G_N_ELEMENTS(functions); f++) {
        int hits = 0;
        for (int i = 0; i < sample->wrong_count; i++) {
            const Element *element = &sample->wrong[i];
            double value = functions[f].apply(element->want);
            double moved = fabs(functions[f].apply(element->want + element->allowed) - value);
            hits += element->ratio > 8 && element->got != 0 && moved < fabs(value) / 2 &&
                    fabs(element->got - value) <= moved + bound_ulp(&sample->output->bound, value);
        }
        if (hits < 0.7 * sample->wrong_count)
            continue;
        Finding *finding = hypothesis_finding(sample, FINDING_SCALED, hits);
        finding_append(finding, "%s %s the reference %s.", finding_subject(finding).text,
                       finding_verb(finding, "is", "are"), functions[f].text);
        return hypothesis_from_sample(sample, finding, STRENGTH_MODEL, sample->wrong_count);
    }
    return (Hypothesis){0};
}

/* One value in all of them: a clamp, if the reference is always beyond it. */
static Hypothesis detect_constant(const MismatchSample *sample)
{
    double value = sample->wrong[0].got;
    int below = 0, count = sample->wrong_count, beyond = 0;
    for (int i = 0; i < count; i++) {
        if (sample->wrong[i].got != value)
            return (Hypothesis){0};
        below += sample->wrong[i].want < value;
    }
    for (int i = 0; i < sample->right_count; i++)
        beyond += below ? sample->right[i].got < value : sample->right[i].got > value;
    bool clamped = (below == 0 || below == count) && count >= 8 && sample->right_count && !beyond;
    if (!isfinite(value) || count < 2)
        return (Hypothesis){0};
    const char *advice = "";
    if (clamped && below)
        advice = ", where the reference is lower. Look for a clamp, or a maximum that starts there";
    else if (clamped)
        advice = ", where the reference is higher. Look for a clamp, a minimum that starts there, "
                 "or a type that saturates";
    Finding *finding = hypothesis_finding(sample, FINDING_SCALED, count);
    finding_append(finding, "%s are %g%s.", finding_subject(finding).text, value, advice);
    return hypothesis_from_sample(sample, finding, clamped ? STRENGTH_STRUCTURE : STRENGTH_HINT,
                                  count);
}

/* One size with both signs, where the reference is beyond it by varying amounts. In a coarse format
 * a factor would fit those too. */
static Hypothesis detect_symmetric_clamp(const MismatchSample *sample)
{
    double limit = fabs(sample->wrong[0].got);
    int count = sample->wrong_count, negative = 0, others = 0;
    for (int i = 0; i < count; i++) {
        const Element *element = &sample->wrong[i];
        if (element->got != copysign(limit, element->want) || !(fabs(element->want) > limit))
            return (Hypothesis){0};
        negative += element->got < 0;
        others += fabs(element->want) != fabs(sample->wrong[0].want);
    }
    for (int i = 0; i < sample->right_count; i++)
        if (fabs(sample->right[i].got) > limit)
            return (Hypothesis){0};
    if (count < 8 || negative == 0 || negative == count || !others || !sample->right_count)
        return (Hypothesis){0};
    Finding *finding = hypothesis_finding(sample, FINDING_SCALED, count);
    finding_append(finding,
                   "%s are %g or %g, where the reference is further from 0. Look for a clamp, or a "
                   "type that saturates.",
                   finding_subject(finding).text, -limit, limit);
    return hypothesis_from_sample(sample, finding, STRENGTH_STRUCTURE, count);
}

Hypothesis scaled_detect(const MismatchSample *sample)
{
    /* Under a drift, the wrong elements are only those that were also rounded its way. */
    if (sample->wrong_count == 0 || sample->output->expected.persistent)
        return (Hypothesis){0};
    Hypothesis hypothesis = detect_symmetric_clamp(sample);
    for (Fit fit = 0; fit < FIT_COUNT && !hypothesis.finding; fit++)
        hypothesis = detect_line(sample, fit);
    if (!hypothesis.finding)
        hypothesis = detect_function(sample);
    return hypothesis.finding ? hypothesis : detect_constant(sample);
}

/* Fits the line along `axis` through an element. */
static bool fit_through(const MismatchSample *sample, int axis, int64_t flat, Fit fit, Line *line)
{
    int64_t extent = sample->shape.shape[axis], stride = sample->shape.strides[axis];
    int64_t start = flat - flat / stride % extent * stride;
    Element elements[LINE_SAMPLES];
    int count = (int)MIN(extent, LINE_SAMPLES);
    for (int i = 0; i < count; i++)
        elements[i] = comparison_element(sample->output, start + extent * i / count * stride);
    elements[0] = comparison_element(sample->output, flat);
    *line = least_squares(elements, count, fit);
    return fabs(line->ratio) > 1e-30 &&
           count_on_line(sample, elements, count, *line) >= 0.97 * count;
}

static Hypothesis detect_lines(const MismatchSample *sample, int axis, Fit fit)
{
    int tried = MIN(LINES, sample->wrong_count), fitted = 0;
    Line least = {.ratio = INFINITY, .offset = INFINITY}, most = {-INFINITY, -INFINITY};
    for (int i = 0; i < tried; i++) {
        Line line;
        int64_t flat = sample->wrong[i * sample->wrong_count / tried].flat;
        if (!fit_through(sample, axis, flat, fit, &line))
            continue;
        fitted++;
        least =
            (Line){.ratio = MIN(least.ratio, line.ratio), .offset = MIN(least.offset, line.offset)};
        most =
            (Line){.ratio = MAX(most.ratio, line.ratio), .offset = MAX(most.offset, line.offset)};
    }
    if (fitted < 0.8 * tried)
        return (Hypothesis){0};
    int rank = sample->shape.rank;
    const TensorSpec *spec = sample->output->spec;
    ShortString noun = text_short("line along axis %d", axis);
    if (axis >= rank - 2)
        noun = axis_noun(spec, axis == rank - 1 ? rank - 2 : rank - 1, false);
    else if (spec->axes[axis])
        noun = text_short("line along the %s", axis_noun(spec, axis, true).text);
    ShortString times =
        text_short(" times a factor of its own (%.4g to %.4g)", least.ratio, most.ratio);
    ShortString plus =
        text_short(" plus an offset of its own (%.3g to %.3g)", least.offset, most.offset);
    Finding *finding = finding_from_evidence(
        FINDING_SCALED, sample->name,
        &(FindingEvidence){.elements = sample->written, .sampled = tried, .matched = fitted});
    finding_append(finding,
                   "Each wrong %s of %s is the reference%s%s, in %d of %d samples. So a value that "
                   "the whole %s shares is "
                   "wrong, such as its sum, maximum, variance, scale or bias.",
                   noun.text, sample->name, fit == FIT_OFFSET ? "" : times.text,
                   fit == FIT_RATIO ? "" : plus.text, finding->evidence.matched,
                   finding->evidence.sampled, noun.text);
    /* Rounding in a shared sum gives small factors, on both sides of 1. */
    bool slight = most.ratio - least.ratio < 0.02 && least.ratio < 1 && most.ratio > 1;
    return hypothesis_from_sample(sample, finding, slight ? STRENGTH_SHAPE : STRENGTH_STRUCTURE,
                                  sample->wrong_count);
}

Hypothesis scaled_detect_lines(const MismatchSample *sample)
{
    const Layout *shape = &sample->shape;
    Hypothesis hypothesis = {0};
    for (Fit fit = 0; fit < FIT_COUNT && mismatch_sample_varies(sample); fit++)
        for (int axis = shape->rank - 1; axis >= 0 && shape->rank > 1 && !hypothesis.finding;
             axis--)
            if (shape->shape[axis] >= 6)
                hypothesis = detect_lines(sample, axis, fit);
    return hypothesis;
}
