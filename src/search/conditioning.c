#include "search/conditioning.h"

#include "run/reference/reference.h"

#include <xxhash.h>

enum {
    PERTURBATIONS = 4, /* in pairs of opposite sign, so that a near tie falls both ways */
    HEADROOM = 2,
    OFFSET_GAIN = 32, /* about an offset over its spread */
};

static const double GROSS_ERROR = 0.05; /* as a share of the largest output */

/* How far the perturbations moved one output. */
typedef struct {
    double farthest;
    int64_t changed; /* elements, summed over them */
} Movement;

static double unit_roundoff(const Format *format)
{
    return format->kind == FORMAT_FLOAT ? ldexp(1, -format->mantissa_bits - 1) : 0;
}

/* The relative change to the inputs that the roundings of a long sum amount to. */
static double backward_error(const Problem *problem)
{
    return unit_roundoff(problem->compute) * (problem->compute->bits > 16 ? 64 : 4);
}

static bool has_given_tolerance(const Problem *problem)
{
    for (int i = 0; i < problem->tensor_count; i++)
        if (problem->tensors[i].tolerance.kind == TOLERANCE_GIVEN)
            return true;
    return false;
}

static bool gives_indices(const Problem *problem)
{
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        if (spec->role == ROLE_OUTPUT && spec->format->kind != FORMAT_FLOAT &&
            spec->format->bits > 8)
            return true;
    }
    return false;
}

/* With `keep_ties` equal values stay equal, since any kernel can break a tie as the rules say. */
static ShmBuffer *perturb(const ShmBuffer *buffer, double size, guint64 seed, bool keep_ties)
{
    ShmBuffer *changed = shm_buffer_new(buffer->size, NULL);
    const double *values = buffer->data;
    for (int64_t i = 0; changed && i < buffer->size / (int64_t)sizeof(double); i++) {
        guint64 hash = keep_ties ? XXH3_64bits_withSeed(&values[i], sizeof *values, seed)
                                 : XXH3_64bits_withSeed(&i, sizeof i, seed);
        ((double *)changed->data)[i] = values[i] * (1 + size * ((double)hash * 0x1p-63 - 1));
    }
    return changed;
}

static GArray *perturb_all(const Problem *problem, const GArray *values, int number,
                           Conditions conditions)
{
    /* A kernel may scale an input and round it to its own format again. The derived bound shows
     * that at any size, and so would have failed the start. */
    bool rounds_inputs = conditions.other_values || has_given_tolerance(problem);
    GArray *copy = input_data_copy(values);
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        const TensorHandle *own = input_data_at(values, i)->handle;
        if (!own || spec->role == ROLE_WORKSPACE || spec->format->kind != FORMAT_FLOAT)
            continue;
        g_autoptr(ShmBuffer) buffer = handle_doubles(own, NULL);
        if (!buffer)
            continue;
        double size = backward_error(problem) * (conditions.offsets ? OFFSET_GAIN : 1);
        if (rounds_inputs && spec->format->bits >= 16)
            size = fmax(size, 2 * unit_roundoff(spec->format));
        ShmBuffer *changed =
            perturb(buffer, number % 2 ? -size : size, (guint64)i * PERTURBATIONS + number / 2,
                    gives_indices(problem));
        if (changed)
            input_data_replace(copy, i, changed);
    }
    return copy;
}

/* A reference that is not finite, or is past the output's range, has no answer for these inputs. */
static bool has_expected(const Comparison *output, double want)
{
    const Format *format = output->spec->format;
    return format->kind == FORMAT_FLOAT ? fabs(want) <= format->max : isfinite(want);
}

static void note_movement(const Comparison *output, const TensorHandle *moved, Movement *movement)
{
    HandleWindow want_window = {.tensor = output->want};
    HandleWindow moved_window = {.tensor = moved};
    for (int64_t flat = 0; flat < output->elements; flat++) {
        double want = handle_window_at(&want_window, flat);
        double other = handle_window_at(&moved_window, flat);
        if (!has_expected(output, want) || !isfinite(other))
            continue;
        movement->farthest = fmax(movement->farthest, fabs(other - want));
        movement->changed += other != want;
    }
}

static void measure(Runner *runner, const Result *result, Conditions conditions,
                    Movement *movements)
{
    const Problem *problem = result->problem;
    Device *device = runner_device(runner);
    g_autoptr(Error) error = NULL;
    g_autoptr(Reference) reference =
        device_start(device, &error) ? reference_new(device, problem, DEFAULT_TIMEOUT, NULL, &error)
                                     : NULL;
    g_autoptr(GArray) values = reference ? input_data_generate(problem, NULL, &error) : NULL;
    for (int number = 0; values && !error && number < PERTURBATIONS; number++) {
        g_autoptr(GArray) perturbed = perturb_all(problem, values, number, conditions);
        g_autoptr(GArray) expected_outputs = reference_compute(reference, perturbed, NULL, &error);
        for (guint i = 0; expected_outputs && i < result->outputs->len; i++) {
            const Comparison *output = result->outputs->pdata[i];
            int spec = (int)(output->spec - problem->tensors);
            note_movement(output, expected_at(expected_outputs, spec)->want, &movements[i]);
        }
    }
    g_free(device_take_log(device));
}

static double largest_expected(const Comparison *output)
{
    HandleWindow want_window = {.tensor = output->want};
    double largest = 0;
    for (int64_t flat = 0; flat < output->elements; flat++) {
        double want = handle_window_at(&want_window, flat);
        if (has_expected(output, want))
            largest = fmax(largest, fabs(want));
    }
    return largest;
}

/* The largest of the same output in the starting case, or 0. */
static double usual_expected(const Comparison *output, const Result *start)
{
    for (guint i = 0; i < start->outputs->len; i++) {
        const Comparison *usual = start->outputs->pdata[i];
        if (g_str_equal(usual->spec->name, output->spec->name))
            return largest_expected(usual);
    }
    return 0;
}

/* How far past its bound a floating-point output may be. */
static double allowance(const Comparison *output, Movement movement, Conditions conditions)
{
    double largest = largest_expected(output), usual = usual_expected(output, conditions.start);
    double rounding = backward_error(output->problem), moved = HEADROOM * movement.farthest;
    /* What moves far on small whole numbers is a tie, which any kernel can get right. */
    if (conditions.whole)
        moved = fmin(moved, GROSS_ERROR * fmax(largest, usual));
    /* A sum of one sign can lose more than a perturbation shows, and a tolerance was chosen for
     * the config's own inputs. */
    double share = rounding * (conditions.other_values ? 256 : 16);
    if (conditions.other_values && output->spec->tolerance.kind == TOLERANCE_GIVEN)
        share = GROSS_ERROR;
    return fmax(moved, fmax(fmin(share, GROSS_ERROR) * largest, rounding * usual));
}

/* The most by which an element that has an answer is past its bound, and how many are. A kernel
 * that only just meets a derived bound goes a little past it in some of many cases. */
static Movement excess_of(const Comparison *output)
{
    HandleWindow want_window = {.tensor = output->want};
    Movement excess = {0};
    bool derived = output->bound.tolerance.kind == TOLERANCE_DERIVED;
    double most = derived ? GROSS_ERROR * largest_expected(output) : 0;
    for (int64_t flat = 0; flat < output->elements; flat++) {
        if (comparison_grades(output)[flat] < GRADE_WRONG ||
            !has_expected(output, handle_window_at(&want_window, flat)))
            continue;
        Element element = comparison_element(output, flat);
        double beyond =
            fabs(element.got - element.want) - element.allowed - fmin(element.allowed, most);
        excess.farthest = isnan(beyond) ? INFINITY : fmax(excess.farthest, beyond);
        excess.changed++;
    }
    return excess;
}

static const char *find_excuse(Runner *runner, const Result *result, Conditions conditions)
{
    guint count = result->outputs->len;
    g_autofree Movement *excesses = g_new(Movement, count);
    g_autofree Movement *movements = g_new0(Movement, count);
    bool answered = false;
    for (guint i = 0; i < count; i++) {
        const Comparison *output = result->outputs->pdata[i];
        excesses[i] = excess_of(output);
        answered |= excesses[i].changed > 0;
        if (output->unwritten || isinf(excesses[i].farthest) ||
            (output->mismatches && output->spec->expected))
            return NULL;
    }
    if (!answered)
        return "the reference is NaN or out of range wherever the two differ";
    measure(runner, result, conditions, movements);
    for (guint i = 0; i < count; i++) {
        const Comparison *output = result->outputs->pdata[i];
        Movement excess = excesses[i], movement = movements[i];
        bool explained = output->spec->format->kind == FORMAT_FLOAT
                             ? excess.farthest <= allowance(output, movement, conditions)
                             : excess.farthest <= HEADROOM * movement.farthest &&
                                   excess.changed <= movement.changed;
        if (!explained)
            return NULL;
    }
    return "the errors are small enough for rounding to explain in that case";
}

const char *conditioning_excuse(Runner *runner, const Result *result, Conditions conditions)
{
    int64_t misses = handle_misses();
    const char *excuse = find_excuse(runner, result, conditions);
    return handle_misses() == misses ? excuse : NULL;
}
