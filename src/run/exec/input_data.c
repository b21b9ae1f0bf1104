#include "run/exec/input_data.h"

#include "run/exec/computed_input.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>

static void clear(void *item)
{
    InputData *values = item;
    handle_unref(values->handle);
    g_free(values->key);
}

static GArray *array_new(int count)
{
    GArray *all = g_array_sized_new(FALSE, TRUE, sizeof(InputData), count);
    g_array_set_clear_func(all, clear);
    return g_array_set_size(all, count);
}

static char *key_of(const TensorSpec *spec, uint64_t seed)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%s %s %" PRIu64 " %s", spec->name, spec->format->name, seed,
                    generator_identity(spec->generator));
    for (int axis = 0; axis < spec->layout.rank; axis++)
        g_string_append_printf(key, " %" PRId64 ":%" PRId64, spec->layout.shape[axis],
                               spec->layout.strides[axis]);
    if (generator_file(spec->generator))
        buffer_cache_describe_file(key, generator_file(spec->generator));
    return g_string_free(key, FALSE);
}

/* Elements that share memory can hold only one value, which the reference must see too. */
static bool resolve_overlap(const TensorSpec *spec, double *values, Error **error)
{
    g_autoptr(ShmBuffer) memory =
        shm_buffer_new(format_bytes(spec->format, layout_span(&spec->layout)), error);
    if (!memory)
        return false;
    Tensor tensor = {.format = spec->format, .layout = spec->layout, .data = memory->data};
    tensor_write_all(&tensor, values);
    tensor_read_all(&tensor, values);
    return true;
}

static ShmBuffer *generate(const TensorSpec *spec, Error **error)
{
    int64_t elements = layout_elements(&spec->layout);
    g_autoptr(ShmBuffer) buffer = shm_buffer_new_unset(elements * (int64_t)sizeof(double), error);
    if (buffer && !generator_values(spec->generator, 0, elements, buffer->data, error)) {
        node_blame(spec->generator_node, 0, error);
        return NULL;
    }
    if (!buffer ||
        (layout_overlaps(&spec->layout) && !resolve_overlap(spec, buffer->data, error))) {
        error_locate(error, spec->location);
        return NULL;
    }
    return g_steal_pointer(&buffer);
}

GArray *input_data_generate(const Problem *problem, BufferCache *cache, Error **error)
{
    g_autoptr(GArray) all = array_new(problem->tensor_count);
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        if (!spec->generator)
            continue;
        InputData *values = &g_array_index(all, InputData, i);
        values->key = key_of(spec, problem->seed);
        if (computed_input_suits(spec)) {
            values->handle = computed_input_generated(problem, spec);
            continue;
        }
        g_autoptr(ShmBuffer) buffer = buffer_cache_find(cache, values->key);
        if (!buffer && !(buffer = generate(spec, error)))
            return NULL;
        buffer_cache_keep(cache, values->key, buffer);
        values->handle = handle_of_doubles(buffer, &spec->layout);
    }
    return g_steal_pointer(&all);
}

GArray *input_data_copy(const GArray *all)
{
    GArray *copy = array_new((int)all->len);
    for (guint i = 0; i < all->len; i++) {
        const InputData *values = input_data_at(all, (int)i);
        g_array_index(copy, InputData, i) =
            (InputData){.handle = handle_ref(values->handle), .key = g_strdup(values->key)};
    }
    return copy;
}

void input_data_share(GArray *all, int spec, TensorHandle *handle)
{
    InputData *values = &g_array_index(all, InputData, spec),
              shared = {.handle = handle_ref(handle)};
    clear(values);
    *values = shared;
}

void input_data_replace(GArray *all, int spec, ShmBuffer *buffer)
{
    g_autoptr(ShmBuffer) taken = buffer;
    Layout flat = {.rank = 1, .shape = {taken->size / (int64_t)sizeof(double)}};
    g_autoptr(TensorHandle) handle = handle_of_doubles(taken, &flat);
    input_data_share(all, spec, handle);
}

static GArray *zeroed(const Problem *problem, const GArray *all, bool subnormals)
{
    GArray *copy = NULL;
    for (int i = 0; i < problem->tensor_count; i++) {
        const Format *format = problem->tensors[i].format;
        const InputData *values = input_data_at(all, i);
        /* Subnormals are much of a narrower format's range, and no hardware flushes them. */
        if (!values->handle || format->kind != FORMAT_FLOAT || (subnormals && format->bits < 16))
            continue;
        KeptSizes kept = {.least = subnormals ? format->min_normal : 0,
                          .most = subnormals ? INFINITY : format->max};
        g_autoptr(TensorHandle) handle = computed_input_zeroed(values->handle, kept);
        if (!handle)
            continue;
        copy = copy ? copy : input_data_copy(all);
        input_data_share(copy, i, handle);
        if (values->key)
            g_array_index(copy, InputData, i).key =
                g_strconcat(values->key, subnormals ? " flushed" : " finite", NULL);
    }
    return copy;
}

GArray *input_data_flushed(const Problem *problem, const GArray *all)
{
    return zeroed(problem, all, true);
}

GArray *input_data_finite(const Problem *problem, const GArray *all)
{
    return zeroed(problem, all, false);
}

GArray *input_data_perturbed(const Problem *problem, const GArray *all, double factor)
{
    g_autoptr(GArray) copy = input_data_copy(all);
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        if (spec->role == ROLE_WORKSPACE || spec->format->kind != FORMAT_FLOAT ||
            !input_data_at(all, i)->handle)
            continue;
        g_autoptr(TensorHandle) moved =
            computed_input_perturbed(input_data_at(all, i)->handle, spec, factor);
        input_data_share(copy, i, moved);
        if (!layout_overlaps(&spec->layout))
            continue;
        g_autoptr(ShmBuffer) doubles = handle_doubles(moved, NULL);
        if (!doubles || !resolve_overlap(spec, doubles->data, NULL))
            return NULL;
        input_data_replace(copy, i, g_steal_pointer(&doubles));
    }
    return g_steal_pointer(&copy);
}
