#include "run/values.h"

#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>

static void clear(void *item)
{
    Values *values = item;
    buffer_unref(values->buffer);
    g_free(values->key);
}

static GArray *array_new(int count)
{
    GArray *all = g_array_sized_new(FALSE, TRUE, sizeof(Values), count);
    g_array_set_clear_func(all, clear);
    return g_array_set_size(all, count);
}

static char *key_of(const Operand *operand, uint64_t seed)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%s %s %" PRIu64 " %s", operand->name, operand->format->name, seed,
                    generator_text(operand->generator));
    for (int axis = 0; axis < operand->layout.rank; axis++)
        g_string_append_printf(key, " %" PRId64 ":%" PRId64, operand->layout.shape[axis],
                               operand->layout.strides[axis]);
    if (generator_file(operand->generator))
        store_describe_file(key, generator_file(operand->generator));
    return g_string_free(key, FALSE);
}

/* Elements that share memory can hold only one value, which the reference must see too. */
static bool settle_overlap(const Operand *operand, double *values, Error **error)
{
    g_autoptr(Buffer) memory =
        buffer_new(format_bytes(operand->format, layout_span(&operand->layout)), error);
    if (!memory)
        return false;
    Tensor tensor = {operand->format, operand->layout, memory->data};
    tensor_write_all(&tensor, values);
    tensor_read_all(&tensor, values);
    return true;
}

static Buffer *generate(const Operand *operand, Error **error)
{
    int64_t elements = layout_elements(&operand->layout);
    g_autoptr(Buffer) buffer = buffer_new_unset(elements * (int64_t)sizeof(double), error);
    if (!buffer || !generator_values(operand->generator, 0, elements, buffer->data, error) ||
        (layout_overlaps(&operand->layout) && !settle_overlap(operand, buffer->data, error))) {
        error_locate(error, operand->place);
        return NULL;
    }
    return g_steal_pointer(&buffer);
}

GArray *values_generate(const Problem *problem, Store *store, Error **error)
{
    g_autoptr(GArray) all = array_new(problem->operand_count);
    for (int i = 0; i < problem->operand_count; i++) {
        const Operand *operand = &problem->operands[i];
        if (!operand->generator)
            continue;
        Values *values = &g_array_index(all, Values, i);
        values->key = key_of(operand, problem->seed);
        values->buffer = store_find(store, values->key);
        if (!values->buffer)
            values->buffer = generate(operand, error);
        if (!values->buffer)
            return NULL;
        store_keep(store, values->key, values->buffer);
    }
    return g_steal_pointer(&all);
}

GArray *values_copy(const GArray *all)
{
    GArray *copy = array_new((int)all->len);
    for (guint i = 0; i < all->len; i++) {
        const Values *values = values_at(all, (int)i);
        g_array_index(copy, Values, i) =
            (Values){buffer_ref(values->buffer), g_strdup(values->key)};
    }
    return copy;
}

void values_replace(GArray *all, int operand, Buffer *buffer)
{
    Values *values = &g_array_index(all, Values, operand);
    clear(values);
    *values = (Values){.buffer = buffer};
}

static Buffer *without_subnormals(const Buffer *buffer, double min_normal)
{
    const double *values = buffer->data;
    int64_t count = buffer->size / (int64_t)sizeof(double);
    int64_t first = 0;
    while (first < count && !(values[first] != 0 && fabs(values[first]) < min_normal))
        first++;
    Buffer *flushed = first < count ? buffer_new(buffer->size, NULL) : NULL;
    if (!flushed)
        return NULL;
    double *to = flushed->data;
#pragma omp parallel for if (count > 1 << 18)
    for (int64_t i = 0; i < count; i++)
        to[i] = fabs(values[i]) < min_normal ? copysign(0, values[i]) : values[i];
    return flushed;
}

GArray *values_flushed(const Problem *problem, const GArray *all)
{
    GArray *copy = NULL;
    for (int i = 0; i < problem->operand_count; i++) {
        const Format *format = problem->operands[i].format;
        const Values *values = values_at(all, i);
        /* Subnormals are much of a narrower format's range, and no hardware flushes them. */
        if (!values->buffer || format->kind != FORMAT_FLOAT || format->bits < 16)
            continue;
        Buffer *flushed = without_subnormals(values->buffer, format->min_normal);
        if (!flushed)
            continue;
        copy = copy ? copy : values_copy(all);
        values_replace(copy, i, flushed);
        if (values->key)
            g_array_index(copy, Values, i).key = g_strconcat(values->key, " flushed", NULL);
    }
    return copy;
}
