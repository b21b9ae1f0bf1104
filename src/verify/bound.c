#include "verify/bound.h"

#include "verify/overview.h"
#include "verify/sample.h"

enum {
    SAMPLES = 4096,
    MIN_SAMPLES = 64,
};

/* The largest share of the magnitude that is ever allowed, for any compute type and length of
 * sum. */
#define MAX_GROWTH 0.125

static double root_mean_square(const TensorHandle *tensor)
{
    Overview overview = tensor ? overview_of(tensor, 0) : overview_empty();
    return overview.counted ? sqrt(overview.squares / (double)overview.counted) : 0;
}

static Limits limits_of(const Format *format)
{
    return (Limits){.coding = format_coding(format),
                    .is_float = format->kind == FORMAT_FLOAT,
                    .has_infinity = format->has_infinity,
                    .has_nan = format->has_nan,
                    .min_normal = format->min_normal,
                    .smallest = format->smallest};
}

static double epsilon_of(const Format *format)
{
    return format->kind == FORMAT_FLOAT ? ldexp(1, -format->mantissa_bits) : 0;
}

static double largest_sampled(const TensorHandle *tensor, int64_t count)
{
    int64_t flats[SAMPLES] = {0}, taken = 0;
    for (int64_t flat = 0; flat < count; flat += count / SAMPLES + 1, taken++)
        flats[taken] = sample_is_shared(count) ? sample_flat(count, taken, SAMPLES) : flat;
    handle_prefetch(tensor, flats, taken);
    double largest = 0;
    int finite = 0;
    for (int64_t i = 0; i < taken; i++) {
        double value = handle_at(tensor, flats[i]);
        if (isfinite(value)) {
            largest = MAX(largest, fabs(value));
            finite++;
        }
    }
    return finite >= MIN_SAMPLES ? largest : INFINITY;
}

static void allow_rounding(Bound *bound, int64_t temporaries)
{
    /* Rounding errors add like a random walk; the linear part is for matrix units, which truncate
     * their wide sums. */
    bool narrow = bound->compute->bits <= 16;
    double steps = 4 * sqrt(bound->terms) + (narrow ? 0 : bound->terms / 4);
    double share = MIN(epsilon_of(bound->compute) / 2 * steps, MAX_GROWTH);
    bound->ceiling = narrow && share > 0 ? bound->largest / 4 / share : INFINITY;
    bound->growth = narrow ? share / 4 : share;
    if (bound->tolerance.kind != TOLERANCE_DERIVED)
        return;
    bound->noise = share - bound->growth;
    /* No hardware does its arithmetic in fewer than 16 bits. */
    if (bound->terms > 0 && bound->format->bits >= 16 &&
        bound->epsilon > epsilon_of(bound->compute))
        bound->noise = CLAMP((double)temporaries * bound->epsilon / 2, bound->noise,
                             MAX_GROWTH - bound->growth);
}

Bound bound_new(const TensorSpec *output, const Format *compute, const TensorHandle *want,
                bool has_magnitudes)
{
    int64_t elements = want ? layout_elements(&output->layout) : 0;
    Bound bound = {
        .format = output->format,
        .compute = compute,
        .own = limits_of(output->format),
        .wide = limits_of(compute),
        .tolerance = output->tolerance,
        .terms = output->terms < 0 ? DEFAULT_TERMS : (double)output->terms,
        .largest = largest_sampled(want, elements),
        .epsilon = epsilon_of(output->format),
    };
    if (bound.tolerance.kind == TOLERANCE_DERIVED && output->format->kind != FORMAT_FLOAT)
        bound.tolerance.kind = TOLERANCE_EXACT;
    allow_rounding(&bound, output->temporaries);
    if (bound.tolerance.kind == TOLERANCE_DERIVED && !has_magnitudes)
        bound.typical = root_mean_square(want);
    return bound;
}
