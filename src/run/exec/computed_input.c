#include "run/exec/computed_input.h"

#include "../kernels/include/utility/queries.h"
#include "tensor/random.h"

#include <math.h>

typedef struct {
    Problem *problem; /* owns the spec */
    const TensorSpec *spec;
} Generated;

typedef struct {
    TensorHandle *values;
    KeptSizes kept;
} Zeroed;

typedef struct {
    TensorHandle *values;
    const Format *format;
    Random random;
    double factor, share, spread;
} Perturbed;

static TensorHandle *of_doubles(int64_t elements, const HandleSource *source, const void *data,
                                size_t size)
{
    return handle_of_source(format_find("f64"), elements, source, g_memdup2(data, size));
}

static bool read_generated(void *data, int64_t first, int64_t count, void *values)
{
    return generator_values(((Generated *)data)->spec->generator, first, count, values, NULL);
}

static void free_generated(void *data)
{
    problem_unref(((Generated *)data)->problem);
    g_free(data);
}

static const HandleSource generated_source = {.read = read_generated, .free = free_generated};

bool computed_input_suits(const TensorSpec *spec)
{
    return layout_elements(&spec->layout) >= handle_large_elements() &&
           !layout_overlaps(&spec->layout) && !generator_file(spec->generator) &&
           !generator_expression(generator_text(spec->generator));
}

TensorHandle *computed_input_generated(const Problem *problem, const TensorSpec *spec)
{
    Generated generated = {.problem = problem_ref((Problem *)problem), .spec = spec};
    return of_doubles(layout_elements(&spec->layout), &generated_source, &generated,
                      sizeof generated);
}

static bool read_zeroed(void *data, int64_t first, int64_t count, void *values)
{
    const Zeroed *zeroed = data;
    double *to = values;
    const double *from = handle_range(zeroed->values, first, count, to);
    for (int64_t i = 0; i < count; i++)
        to[i] = size_is_outside(from[i], zeroed->kept.least, zeroed->kept.most)
                    ? copysign(0, from[i])
                    : from[i];
    return true;
}

static void free_zeroed(void *data)
{
    handle_unref(((Zeroed *)data)->values);
    g_free(data);
}

static const HandleSource zeroed_source = {.read = read_zeroed, .free = free_zeroed};

static bool has_any_outside(const TensorHandle *tensor, KeptSizes kept)
{
    enum {
        STRETCH = 1 << 20 /* elements between two looks at the answer */
    };
    int64_t elements = handle_elements(tensor);
    bool found = false;
    for (int64_t start = 0; start < elements && !found; start += STRETCH) {
        int64_t end = MIN(start + STRETCH, elements);
#pragma omp parallel for reduction(| : found) if (end - start > 1 << 18)
        for (int64_t first = start; first < end; first += HANDLE_CHUNK) {
            double scratch[HANDLE_CHUNK];
            int64_t count = MIN(HANDLE_CHUNK, end - first);
            const double *values = handle_range(tensor, first, count, scratch);
            for (int64_t i = 0; i < count; i++)
                found |= size_is_outside(values[i], kept.least, kept.most);
        }
    }
    return found;
}

TensorHandle *computed_input_zeroed(TensorHandle *values, KeptSizes kept)
{
    if (!has_any_outside(values, kept))
        return NULL;
    Zeroed zeroed = {.values = handle_ref(values), .kept = kept};
    return of_doubles(handle_elements(values), &zeroed_source, &zeroed, sizeof zeroed);
}

static bool read_perturbed(void *data, int64_t first, int64_t count, void *values)
{
    const Perturbed *perturbed = data;
    double *to = values, draws[RANDOM_BLOCK];
    const double *from = handle_range(perturbed->values, first, count, to);
    for (int64_t i = 0; i < count; i++) {
        int64_t place = (first + i) % RANDOM_BLOCK;
        if (i == 0 || place == 0)
            random_uniform(perturbed->random, (first + i) / RANDOM_BLOCK, false, draws);
        double reach = MIN(fabs(from[i]), perturbed->spread);
        to[i] = perturbed->factor * (from[i] + perturbed->share * (2 * draws[place] - 1) * reach);
    }
    format_round_many(perturbed->format, to, count);
    return true;
}

static void free_perturbed(void *data)
{
    handle_unref(((Perturbed *)data)->values);
    g_free(data);
}

static const HandleSource perturbed_source = {.read = read_perturbed, .free = free_perturbed};

/* The mean distance between neighbours, which a large common offset does not change. */
static double mean_step(const TensorHandle *values)
{
    int64_t count = handle_elements(values);
    double sum = 0, pairs = 0;
    for (int64_t i = 1; i < count; i += count / 4096 + 1) {
        double scratch[2];
        const double *pair = handle_range(values, i - 1, 2, scratch);
        double distance = fabs(pair[1] - pair[0]);
        sum += isfinite(distance) ? distance : 0;
        pairs++;
    }
    return pairs ? sum / pairs : 0;
}

TensorHandle *computed_input_perturbed(TensorHandle *values, const TensorSpec *spec, double factor)
{
    Perturbed perturbed = {
        .values = handle_ref(values),
        .format = spec->format,
        .random = random_named((uint64_t)(factor * 1e6), spec->name),
        .factor = factor,
        .share = CLAMP(ldexp(1, -spec->format->mantissa_bits), 1.0 / 32, 0.25),
        .spread = mean_step(values),
    };
    return of_doubles(handle_elements(values), &perturbed_source, &perturbed, sizeof perturbed);
}

const TensorSpec *computed_input_origin(const TensorHandle *values, KeptSizes *kept)
{
    const Zeroed *zeroed = handle_source_data(values, &zeroed_source);
    *kept = zeroed ? zeroed->kept : (KeptSizes){.least = 0, .most = INFINITY};
    const Generated *generated =
        handle_source_data(zeroed ? zeroed->values : values, &generated_source);
    return generated ? generated->spec : NULL;
}
