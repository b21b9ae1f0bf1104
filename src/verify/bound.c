#include "verify/bound.h"

static double root_mean_square(const double *values, int64_t count)
{
    double sum = 0;
    int64_t finite = 0;
#pragma omp parallel for reduction(+ : sum, finite) if (count > 1 << 18)
    for (int64_t i = 0; i < count; i++) {
        /* Leaves out NaN, infinity and whatever could overflow the sum. */
        if (fabs(values[i]) < 1e140) {
            sum += values[i] * values[i];
            finite++;
        }
    }
    return finite ? sqrt(sum / (double)finite) : 0;
}

static double epsilon_of(const Format *format)
{
    return format->kind == FORMAT_FLOAT ? ldexp(1, -format->mantissa_bits) : 0;
}

Bound bound_new(const Operand *output, const Format *compute, const double *want)
{
    Bound bound = {
        .format = output->format,
        .compute = compute,
        .tolerance = output->tolerance,
        .terms = output->terms < 0 ? DEFAULT_TERMS : (double)output->terms,
        .epsilon = epsilon_of(output->format),
    };
    if (bound.tolerance.kind == TOLERANCE_DERIVED && output->format->kind != FORMAT_FLOAT)
        bound.tolerance.kind = TOLERANCE_EXACT;
    /* Rounding errors add like a random walk; the linear part is for matrix units, which
     * truncate. */
    bound.growth = epsilon_of(compute) / 2 * (4 * sqrt(bound.terms) + bound.terms / 4);
    if (bound.tolerance.kind == TOLERANCE_DERIVED && want)
        bound.typical = root_mean_square(want, layout_elements(&output->layout));
    return bound;
}

static double rounded(const Format *format, double value)
{
    return format_decode(format, format_encode(format, value));
}

/* Whether `got` is what wrapping, saturating or overflowing makes of a `want` past the range. */
static bool leaves_range_alike(const Format *format, double got, double want, double allowed)
{
    double edge = want > 0 ? format->max : format->lowest;
    if (fabs(want) + allowed <= fabs(edge))
        return false;
    if (got == edge)
        return fabs(want) > fabs(edge);
    if (format->kind != FORMAT_FLOAT)
        return fmod(got - nearbyint(want), ldexp(1, format->bits)) == 0;
    return format->has_infinity ? got == copysign(INFINITY, want) : isnan(got);
}

static bool matches_in_kind(const Format *format, double got, double want)
{
    if (isnan(want))
        return format->has_nan ? isnan(got) : got == rounded(format, want);
    return format->has_infinity ? got == want : leaves_range_alike(format, got, want, 0);
}

/* Hardware may flush subnormals to zero, and terms past the compute type's range leave nothing to
 * check. */
static bool is_excused(const Bound *bound, double got, double want, double magnitude)
{
    if (bound->tolerance.kind != TOLERANCE_DERIVED || bound->compute->kind != FORMAT_FLOAT)
        return false;
    if (!isfinite(got))
        return !(magnitude <= bound->compute->max);
    bool flushed = got == 0 && bound->format->bits >= 16 && fabs(want) < bound->format->min_normal;
    bool terms_flushed =
        bound->compute->bits >= 32 && fabs(got - want) < bound->terms * bound->compute->min_normal;
    return flushed || terms_flushed || !(magnitude <= bound->compute->max);
}

Judgement bound_judge(const Bound *bound, double got, double want, const double *magnitude)
{
    const Tolerance *tolerance = &bound->tolerance;
    double own_magnitude = magnitude ? *magnitude : fabs(want);
    if (!isfinite(want)) {
        bool same = matches_in_kind(bound->format, got, want);
        return (Judgement){0, same ? 0 : INFINITY, same ? JUDGED_EXACT : JUDGED_NON_FINITE};
    }

    double centre = want;
    double allowed = 0;
    if (tolerance->kind == TOLERANCE_DERIVED) {
        allowed = bound_derived(bound, want, own_magnitude + bound->typical);
    } else if (tolerance->kind == TOLERANCE_GIVEN) {
        allowed = tolerance->atol + tolerance->rtol * fabs(want);
    } else {
        centre = rounded(bound->format, want);
        if (tolerance->kind == TOLERANCE_STEPS)
            allowed = (double)tolerance->steps * bound_ulp(bound, centre);
    }

    double error = fabs(got - centre);
    double step = bound_ulp(bound, want);
    Judgement judgement = {allowed, error / (allowed > 0 ? allowed : step), JUDGED_WRONG};
    if (error <= allowed && isfinite(allowed))
        judgement.outcome = error <= step / 2 ? JUDGED_EXACT : JUDGED_WITHIN;
    else if (leaves_range_alike(bound->format, got, want, allowed))
        judgement = (Judgement){allowed, 0, JUDGED_EXACT};
    else if (is_excused(bound, got, want, own_magnitude))
        judgement = (Judgement){allowed, 0, JUDGED_EXCUSED};
    else if (!isfinite(got))
        judgement = (Judgement){allowed, INFINITY, JUDGED_NON_FINITE};
    return judgement;
}
