#include "diagnose/mutation.h"

#include "verify/region.h"

/* One input, as the kernel is given it. */
typedef struct {
    const DeviceTensor *device_tensor;
    const ShmBuffer *host_copy;
    const double *values;
    Layout packed;
    int64_t elements;
    int axis;
} Input;

static int64_t index_along(const Layout *packed, int axis, int64_t flat)
{
    return axis == AXIS_FLAT ? flat : flat / packed->strides[axis] % packed->shape[axis];
}

bool mutation_touches(const InputMutation *mutation, const Layout *packed, int64_t flat)
{
    if (mutation->kind != MUTATE_FILL && mutation->kind != MUTATE_OVERREAD)
        return false;
    int64_t index = index_along(packed, mutation->axis, flat);
    if (mutation->kind == MUTATE_OVERREAD)
        return index == mutation->extent - 1;
    index %= mutation->period;
    return index >= mutation->from && index < mutation->to;
}

/* What a load from this offset gives, padding and guard bands included. */
static double load(const Input *input, int64_t offset, const Format *format)
{
    const DeviceTensor *device_tensor = input->device_tensor;
    int64_t guard = device_tensor->guard * 8 / 24 * 24 / format->bits;
    if (offset < -guard || offset >= layout_span(&device_tensor->spec.layout) + guard ||
        (offset < 0 && format->bits % 8))
        return NAN;
    const char *start = (const char *)input->host_copy->data + device_tensor->guard;
    return format_decode(format, offset < 0
                                     ? format_load(format, start + offset * format->bits / 8, 0)
                                     : format_load(format, start, offset));
}

static double with_fraction_bits(double value, int bits, bool cut)
{
    int exponent;
    double scaled = ldexp(frexp(value, &exponent), bits + 1);
    return ldexp(cut ? trunc(scaled) : nearbyint(scaled), exponent - bits - 1);
}

static double mutated_value(const InputMutation *mutation, const Input *input, int64_t flat)
{
    const TensorSpec *spec = &input->device_tensor->spec;
    double value = input->values[flat];
    switch (mutation->kind) {
    case MUTATE_FILL:
        return mutation_touches(mutation, &input->packed, flat) ? mutation->fill : value;
    case MUTATE_REPEAT: {
        int64_t index = index_along(&input->packed, input->axis, flat);
        return input->values[flat - (index - index % mutation->period) *
                                        input->packed.strides[input->axis]];
    }
    case MUTATE_OVERREAD:
        if (mutation_touches(mutation, &input->packed, flat))
            for (int64_t i = 1; i <= mutation->to; i++)
                value += load(input, layout_offset(&spec->layout, flat) + i, spec->format);
        return value;
    case MUTATE_RESTRIDE: {
        int64_t offset = mutation->from;
        for (int axis = 0; axis < input->packed.rank; axis++)
            offset += index_along(&input->packed, axis, flat) * mutation->layout.strides[axis];
        return load(input, offset, spec->format);
    }
    case MUTATE_PAIRS:
        return load(input, layout_offset(&spec->layout, flat) ^ 1, spec->format);
    case MUTATE_RECODE:
        return load(input, layout_offset(&spec->layout, flat), mutation->other_format);
    case MUTATE_ROUND:
        return with_fraction_bits(value, (int)mutation->to, mutation->cut);
    case MUTATE_SCALE:
        return value * mutation->factor;
    default:
        return value;
    }
}

/* Whether the mutation applies to this tensor, and along which axis. */
static bool applies(const InputMutation *mutation, const Problem *problem, int index, int *axis)
{
    const TensorSpec *spec = &problem->tensors[index];
    *axis = mutation->axis;
    if (mutation->spec != EVERY_INPUT || spec->role != ROLE_INPUT)
        return mutation->spec == index;
    if (mutation->format)
        return spec->format == mutation->format;
    *axis = spec->layout.rank - 1;
    while (*axis >= 0 && spec->layout.shape[*axis] != mutation->extent)
        --*axis;
    return *axis >= 0;
}

/* An index that leaves its range would crash the reference, and end the experiments. */
static void keep_indices_in_range(const Input *input, double *mutated)
{
    double least = 0, most = 1;
    for (int64_t flat = 0; flat < input->elements; flat++) {
        least = MIN(least, input->values[flat]);
        most = MAX(most, input->values[flat]);
    }
    /* Indices may have -1 for none; other negative values are numbers. */
    for (int64_t flat = 0; least >= -1 && flat < input->elements; flat++)
        if (!(mutated[flat] >= least && mutated[flat] <= most))
            mutated[flat] = input->values[flat];
}

GArray *mutation_apply(const InputMutation *mutation, const Session *session)
{
    g_autoptr(GArray) values = input_data_copy(session->values);
    if (mutation->kind == MUTATE_REPLACE || mutation->kind == MUTATE_SWAP) {
        input_data_share(values, mutation->spec,
                         input_data_at(session->values, mutation->other)->handle);
        if (mutation->kind == MUTATE_SWAP)
            input_data_share(values, mutation->other,
                             input_data_at(session->values, mutation->spec)->handle);
        return g_steal_pointer(&values);
    }
    for (int i = 0; i < session->problem->tensor_count; i++) {
        Input input = {.device_tensor = session->harness->device_tensors->pdata[i]};
        if (!applies(mutation, session->problem, i, &input.axis))
            continue;
        g_autoptr(ShmBuffer) doubles =
            handle_doubles(input_data_at(session->values, i)->handle, NULL);
        g_autoptr(ShmBuffer) host_copy = harness_host_copy(session->harness, i, NULL);
        if (!doubles || !host_copy)
            return NULL;
        input.values = doubles->data;
        input.host_copy = host_copy;
        input.packed = layout_packed(&input.device_tensor->spec.layout);
        input.elements = layout_elements(&input.packed);
        ShmBuffer *buffer = shm_buffer_new(input.elements * (int64_t)sizeof(double), NULL);
        if (!buffer)
            return NULL;
#pragma omp parallel for if (input.elements > 1 << 18)
        for (int64_t flat = 0; flat < input.elements; flat++)
            ((double *)buffer->data)[flat] = mutated_value(mutation, &input, flat);
        if (mutation_may_be_indices(&input.device_tensor->spec))
            keep_indices_in_range(&input, buffer->data);
        input_data_replace(values, i, buffer);
    }
    return g_steal_pointer(&values);
}

bool mutation_is_like(const InputMutation *mutation, const InputMutation *other)
{
    const InputMutation *a = mutation, *b = other;
    if (a->kind != b->kind || a->spec != b->spec || a->axis != b->axis || a->fill != b->fill)
        return false;
    if (g_str_equal(a->text.text, b->text.text))
        return true;
    /* These sentences name sizes. */
    if (a->kind == MUTATE_FILL)
        return a->period == a->extent && b->period == b->extent &&
               (a->from == b->from || a->extent - a->from == b->extent - b->from) &&
               (a->to == b->to || a->extent - a->to == b->extent - b->to);
    if (a->kind == MUTATE_RESTRIDE)
        return a->is_pitch && b->is_pitch && a->other == b->other;
    return a->kind == MUTATE_REPEAT && a->period == b->period;
}
