#include "verify/pattern/patterns.h"

enum {
    BIAS_SAMPLES = 2048,
    LEAST_BIAS_SAMPLES = 32,
};

/* From the finest to the coarsest. */
static const char *const compute_types[] = {"f32", "f16", "bf16"};

static double rounded(const Format *format, double value)
{
    return format_decode(format, format_encode(format, value));
}

static double magnitude_of(const Comparison *output, int64_t flat)
{
    const Buffer *magnitudes = output->answer.magnitude;
    return magnitudes ? ((const double *)magnitudes->data)[flat]
                      : fabs(output->want[flat]) + output->bound.typical;
}

static bool is_coarser(const Format *format, const Format *than)
{
    return than->kind == FORMAT_FLOAT && format->mantissa_bits < than->mantissa_bits;
}

/* The coarsest type, short of the output's own, that holds every wrong value; or NULL. */
static const Format *type_of_values(const Evidence *evidence)
{
    const Format *found = NULL;
    for (size_t t = 0; t < G_N_ELEMENTS(compute_types); t++) {
        const Format *format = format_find(compute_types[t]), *own = evidence->output->got.format;
        int held = 0, telling = 0;
        for (int i = 0; i < evidence->wrong_count; i++) {
            const Element *element = &evidence->wrong[i];
            held += rounded(format, element->got) == element->got;
            telling += element->got != 0 && isfinite(element->got) &&
                       rounded(format, element->want) != rounded(own, element->want);
        }
        if (is_coarser(format, own) && held == evidence->wrong_count && telling > held / 2 &&
            telling * (own->mantissa_bits - format->mantissa_bits) >= 12)
            found = format;
    }
    return found;
}

/* The finest compute type under whose bound the sample would pass, or NULL. */
static const Format *type_of_errors(const Evidence *evidence)
{
    const Comparison *output = evidence->output;
    for (size_t t = 0; t < G_N_ELEMENTS(compute_types); t++) {
        const Format *format = format_find(compute_types[t]);
        Bound bound = output->bound;
        if (!is_coarser(format, bound.compute))
            continue;
        bound.growth = ldexp(bound.growth, bound.compute->mantissa_bits - format->mantissa_bits);
        bool fits = true;
        for (int i = 0; fits && i <= evidence->wrong_count; i++) {
            const Element *element = i ? &evidence->wrong[i - 1] : &output->worst;
            fits = fabs(element->got - element->want) <=
                   bound_derived(&bound, element->want, magnitude_of(output, element->flat));
        }
        if (fits)
            return format;
    }
    return NULL;
}

static double typical_size(const Evidence *evidence)
{
    double sum = 0, count = 0;
    for (int i = 0; i < evidence->wrong_count + evidence->right_count; i++) {
        const Element *element = i < evidence->wrong_count
                                     ? &evidence->wrong[i]
                                     : &evidence->right[i - evidence->wrong_count];
        if (isfinite(element->want)) {
            sum += element->want * element->want;
            count++;
        }
    }
    return sqrt(sum / count);
}

static void advise_precision(const Evidence *evidence, Finding *finding, const Format *held,
                             double worst, double typical)
{
    const Format *fitting = type_of_errors(evidence);
    bool derived = evidence->output->bound.tolerance.kind == TOLERANCE_DERIVED;
    if (held)
        finding_append(finding, "Each of them is exactly a value of %s, so it passed through that.",
                       held->name);
    if (fitting && derived) {
        finding_append(finding,
                       "They fit the bound for arithmetic in %s, and the kernel states %s. Look "
                       "for an approximate formula, or a narrow sum or temporary; state "
                       "compute: %s if that is meant.",
                       fitting->name, evidence->output->bound.compute->name, fitting->name);
        finding_set(finding, "kernel.compute=%s", fitting->name);
        if (!held && !evidence->output->answer.magnitude)
            finding_append(finding,
                           "If the formula itself magnifies rounding, have the reference "
                           "give %s.magnitude.",
                           evidence->name);
        return;
    }
    double rtol = 1.2 * worst, atol = rtol * typical;
    finding_append(finding,
                   "A tolerance of {rtol: %.2g, atol: %.2g} would take them in. Look for a narrow "
                   "temporary, a fast approximation or a rough constant.",
                   rtol, atol);
    finding_set(finding, "%s.tolerance={rtol: %.2g, atol: %.2g}", evidence->name, rtol, atol);
}

Clue rounding_detect_precision(const Evidence *evidence)
{
    const Comparison *output = evidence->output;
    if (evidence->wrong_count == 0 || output->non_finite || output->unwritten)
        return (Clue){0};
    double typical = typical_size(evidence), worst = 0, squares = 0;
    for (int i = 0; i <= evidence->wrong_count; i++) {
        const Element *element = i ? &evidence->wrong[i - 1] : &output->worst;
        double error = fabs(element->got - element->want) / (fabs(element->want) + typical);
        worst = MAX(worst, error);
        squares += i ? error * error : 0;
    }
    double usual = sqrt(squares / evidence->wrong_count);
    const Format *held = type_of_values(evidence);
    bool small = usual < 0.02 + output->bound.epsilon * 2 && worst < 0.15;
    /* A narrow sum of positive terms stops growing, and is then far out. */
    if (!small && !(held && type_of_errors(evidence)))
        return (Clue){0};

    Finding *finding = finding_new(
        FINDING_PRECISION, evidence->name,
        "%s %s out by about %.2g of the size of the values, and by %.2g at worst: up to %.3g times "
        "what is allowed.",
        evidence_subject(evidence, evidence->wrong_count).text,
        evidence_verb(evidence, "is", "are"), usual, worst, output->worst.ratio);
    advise_precision(evidence, finding, held, worst, typical);
    Clue clue = evidence_clue(evidence, finding, held ? DEPTH_MODEL : DEPTH_ROUNDING,
                              evidence->wrong_count);
    finding->flat = output->worst.flat;
    return clue;
}

Clue rounding_detect_impossible(const Evidence *evidence)
{
    const Comparison *output = evidence->output;
    const Format *format = output->got.format;
    int refused = 0;
    for (int i = 0; i < evidence->wrong_count; i++) {
        const Element *element = &evidence->wrong[i];
        if (!(fabs(element->got - element->want) <=
              bound_ulp(&output->bound, element->want) +
                  output->bound.growth * magnitude_of(output, element->flat)))
            return (Clue){0};
        refused += !evidence_fits(evidence, rounded(format, element->want), NULL, element->flat);
    }
    if (!refused)
        return (Clue){0};
    Finding *finding = finding_new(
        FINDING_WEAK_TEST, evidence->name,
        "No kernel can pass: the tolerance of %s is finer than %s, whose values are up to %.2g of "
        "their size apart. Even the reference, rounded to %s, fails at %d of %d wrong elements "
        "sampled. Remove the tolerance, and one is derived.",
        evidence->name, format->name, output->bound.epsilon, format->name, refused,
        evidence->wrong_count);
    return evidence_clue(evidence, finding, DEPTH_PROOF, evidence->wrong_count);
}

/* Errors, in units of the last place, as they lean towards zero or downwards. */
typedef struct {
    int count, inexact;
    double inward, downward, squares;
} Lean;

static Lean measure_lean(const Comparison *output)
{
    /* A bias finer than f16's last place is that of any matrix unit. */
    const double finest = 1.0 / 2048;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_double_hash, g_double_equal);
    int64_t count = MIN(output->elements, BIAS_SAMPLES), step = output->elements / MAX(count, 1);
    Lean lean = {0};
    for (int64_t i = 0; i < count; i++) {
        int64_t flat = i * step + i * 7 % step;
        double got, want = output->want[flat], nearest = rounded(output->got.format, want);
        tensor_read(&output->got, flat, 1, &got);
        /* Equal values round alike, and one that needs no rounding says nothing. */
        if (!isfinite(got + nearest) || nearest == want || output->grades[flat] == GRADE_EXCUSED ||
            want > output->got.format->max || want < output->got.format->lowest ||
            fabs(want) < output->got.format->min_normal * (output->bound.epsilon > 0) ||
            !g_hash_table_add(seen, (void *)&output->want[flat]))
            continue;
        double unit = MAX(bound_ulp(&output->bound, want), finest * fabs(want));
        double error = CLAMP((nearest - got) / unit, -4, 4);
        lean.count++;
        lean.inexact += error != 0;
        lean.inward += want < 0 ? -error : error;
        lean.downward += error;
        lean.squares += error * error;
    }
    return lean;
}

Finding *rounding_find_bias(const Comparison *output)
{
    Lean lean = measure_lean(output);
    bool inward = fabs(lean.inward) >= fabs(lean.downward);
    double sum = inward ? lean.inward : lean.downward;
    if (lean.count < LEAST_BIAS_SAMPLES || fabs(sum) < 0.2 * lean.count ||
        fabs(sum) < 0.5 * sqrt(lean.squares * lean.count) || fabs(sum) < 4 * sqrt(lean.squares))
        return NULL;
    static const char *const directions[2][2] = {{"upwards", "downwards"},
                                                 {"away from zero", "towards zero"}};
    const char *name = output->operand->name;
    return finding_new(
        FINDING_ROUNDING_BIAS, name,
        "The errors of %s lean %s, by %.2f of a unit in the last place on average; %s of %s "
        "elements sampled are not the nearest %s. That is what truncating gives. It adds up from "
        "layer to layer, so round to nearest in the conversion.",
        name, directions[inward][sum > 0], fabs(sum) / lean.count, text_count(lean.inexact).text,
        text_count(lean.count).text, output->got.format->name);
}

Clue rounding_detect_truncation(const Evidence *evidence)
{
    for (int i = 0; i < evidence->wrong_count; i++) {
        const Element *element = &evidence->wrong[i];
        if (!(fabs(element->got - element->want) <=
              1.01 * bound_ulp(&evidence->output->bound, element->want)))
            return (Clue){0};
    }
    Finding *finding = evidence->wrong_count ? rounding_find_bias(evidence->output) : NULL;
    return finding ? evidence_clue(evidence, finding, DEPTH_EXACT_MODEL, evidence->wrong_count)
                   : (Clue){0};
}
