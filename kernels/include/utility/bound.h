/* The one definition of the error bound, for the host and for a device. src/verify/bound.h
 * explains it, and makes a Bound. */
#pragma once

#include "coding.h"
#include "tolerance.h"

/* What the bound needs of a number format, with no pointers. */
typedef struct {
    Coding coding;
    bool is_float;
    bool has_infinity;
    bool has_nan;
    double min_normal;
    double smallest;
} Limits;

typedef struct {
    const struct Format *format; /* these two are for the host alone */
    const struct Format *compute;
    Limits own, wide;    /* of the format, and of the compute type */
    Tolerance tolerance; /* never derived for an integer format */
    double terms;
    double growth;  /* the share of an element's magnitude that rounding in `compute` may cost */
    double noise;   /* a further share, for rounding that goes both ways; see drift.h */
    double largest; /* of a sample of |want|; infinite if that is not known */
    double ceiling; /* caps a magnitude, so that 16-bit arithmetic still checks large values */
    double typical; /* rms(want), if the reference gives no magnitudes; else 0 */
    double epsilon; /* the format's unit in the last place at 1; 0 for an integer */
} Bound;

typedef enum {
    JUDGED_EXACT,
    JUDGED_WITHIN,
    JUDGED_EXCUSED,
    JUDGED_WRONG,
    JUDGED_NON_FINITE,
} JudgedAs;

typedef struct {
    double allowed;
    double ratio; /* error over allowed; over one step where nothing is allowed */
    JudgedAs outcome;
} Judgement;

/* Both give `b` if either is NaN. */
PORTABLE double lesser_of(double a, double b)
{
    return a < b ? a : b;
}

PORTABLE double greater_of(double a, double b)
{
    return a > b ? a : b;
}

PORTABLE bool is_finite_double(double value)
{
    return fabs(value) < INFINITY;
}

/* format_ulp, without a call for each element. */
PORTABLE double bound_ulp(const Bound *bound, double want)
{
    double binade = double_of_bits(bits_of_double(want) & 0x7ffULL << FRACTION_BITS);
    return greater_of(binade * bound->epsilon, bound->own.smallest);
}

/* The magnitude that the derived bound uses. `given` is the reference's magnitude, or `want`. */
PORTABLE double bound_magnitude(const Bound *bound, double want, double given)
{
    return lesser_of(fabs(given) + bound->typical, greater_of(bound->ceiling, 2 * fabs(want)));
}

PORTABLE double bound_noise(const Bound *bound, double magnitude)
{
    return bound->noise * greater_of(magnitude, bound->own.min_normal);
}

/* The derived bound without its noise. */
PORTABLE double bound_firm(const Bound *bound, double want, double magnitude)
{
    return bound_ulp(bound, want) + bound->growth * magnitude;
}

PORTABLE double bound_derived(const Bound *bound, double want, double magnitude)
{
    return bound_firm(bound, want, magnitude) + bound_noise(bound, magnitude);
}

/* Whether an element's terms are past the range of the compute type. A NaN magnitude counts. */
PORTABLE bool bound_overflows(const Bound *bound, double magnitude)
{
    return bound->tolerance.kind == TOLERANCE_DERIVED && bound->wide.is_float &&
           !(magnitude <= bound->wide.coding.max);
}

/* What an element's error is measured from. */
PORTABLE double bound_centre(const Bound *bound, double want)
{
    ToleranceKind kind = bound->tolerance.kind;
    bool discrete = kind == TOLERANCE_EXACT || kind == TOLERANCE_STEPS;
    return discrete ? coding_nearest(&bound->own.coding, want) : want;
}

/* Whether `got` is what wrapping, saturating or overflowing makes of a `want` past the range. */
PORTABLE bool leaves_range_alike(const Limits *own, double got, double want, double allowed)
{
    double edge = want > 0 ? own->coding.max : own->coding.lowest;
    /* A reference that gives the very edge has clamped, and so must the kernel. */
    if (fabs(want) + allowed <= fabs(edge) || want == edge)
        return false;
    if (got == edge)
        return fabs(want) > fabs(edge);
    if (own->is_float)
        return own->has_infinity ? got == copysign((double)INFINITY, want) : got != got;
    double range = double_of_bits((uint64_t)(DOUBLE_BIAS + own->coding.bits) << FRACTION_BITS);
    double turns = (got - rint(want)) / range;
    return is_finite_double(turns) && turns == rint(turns);
}

PORTABLE bool matches_in_kind(const Limits *own, double got, double want)
{
    if (want != want)
        return own->has_nan ? got != got : got == coding_nearest(&own->coding, want);
    return own->has_infinity ? got == want : leaves_range_alike(own, got, want, 0);
}

/* Hardware may flush a subnormal result, or subnormal terms, to zero. */
PORTABLE bool flushing_gives(const Bound *bound, double got, double want)
{
    if (bound->tolerance.kind != TOLERANCE_DERIVED || !bound->wide.is_float)
        return false;
    if (got == 0 && bound->own.coding.bits >= 16 && fabs(want) < bound->own.min_normal)
        return true;
    return bound->wide.coding.bits >= 32 &&
           fabs(got - want) < bound->terms * bound->wide.min_normal;
}

/* Whether overflow in the compute type explains `got`. A sum that overflows becomes infinite or
 * NaN, or saturates. Terms that large may also cancel or be a divisor; the result then loses
 * digits, but does not become much larger. */
PORTABLE bool overflow_gives(const Bound *bound, double got, double want, double magnitude)
{
    if (!bound_overflows(bound, magnitude))
        return false;
    if (!is_finite_double(got) ||
        got == coding_nearest(&bound->own.coding, copysign(bound->wide.coding.max, want)))
        return true;
    return !(fabs(got - want) > bound_derived(bound, want, magnitude)) &&
           fabs(got) <= greater_of(2 * fabs(want), bound->largest);
}

PORTABLE double bound_allowed(const Bound *bound, double want, double centre, double magnitude)
{
    const Tolerance *tolerance = &bound->tolerance;
    if (bound_overflows(bound, magnitude))
        return bound_derived(bound, want, fabs(want));
    if (tolerance->kind == TOLERANCE_DERIVED)
        return bound_derived(bound, want, bound_magnitude(bound, want, magnitude));
    if (tolerance->kind == TOLERANCE_GIVEN)
        return tolerance->atol + tolerance->rtol * fabs(want);
    if (tolerance->kind == TOLERANCE_STEPS)
        return (double)tolerance->steps * bound_ulp(bound, centre);
    return 0;
}

PORTABLE Judgement judgement_of(double allowed, double ratio, JudgedAs outcome)
{
    Judgement judgement = {allowed, ratio, outcome};
    return judgement;
}

/* `magnitude` is the reference's, or NULL. */
PORTABLE Judgement bound_judge(const Bound *bound, double got, double want, const double *magnitude)
{
    if (!is_finite_double(want))
        return matches_in_kind(&bound->own, got, want)
                   ? judgement_of(0, 0, JUDGED_EXACT)
                   : judgement_of(0, INFINITY, JUDGED_NON_FINITE);
    double size = fabs(magnitude ? *magnitude : want), centre = bound_centre(bound, want);
    double allowed = bound_allowed(bound, want, centre, size);
    double error = fabs(got - centre), step = bound_ulp(bound, want);
    double ratio = error / (allowed > 0 ? allowed : step);
    if (error <= allowed && is_finite_double(allowed))
        return judgement_of(allowed, ratio, error <= step / 2 ? JUDGED_EXACT : JUDGED_WITHIN);
    if (leaves_range_alike(&bound->own, got, want, allowed))
        return judgement_of(allowed, 0, JUDGED_EXACT);
    if (flushing_gives(bound, got, want) || overflow_gives(bound, got, want, size))
        return judgement_of(allowed, 0, JUDGED_EXCUSED);
    /* An infinite bound gives a NaN ratio, whose sign, and so whose grade, varies with the machine.
     */
    return is_finite_double(got) ? judgement_of(allowed, lesser_of(ratio, INFINITY), JUDGED_WRONG)
                                 : judgement_of(allowed, INFINITY, JUDGED_NON_FINITE);
}
