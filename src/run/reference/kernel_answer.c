#include "run/reference/kernel_answer.h"

#include "run/exec/on_device.h"
#include "verify/comparison.h"
#include "verify/overview.h"
#include "verify/sample.h"

/* One output's answer in parts. Its two handles share it. */
typedef struct {
    ReferenceLaunch launch; /* it owns the values */
    bool *alive;
    GThread *thread; /* the one that may use the device */
    int spec;
    int64_t part_elements;
    int64_t first;         /* of the part in hand */
    TensorHandle *held[2]; /* its values and its magnitudes, or NULL */
} Parts;

static bool reject_unwritten(const Problem *problem, int spec, bool magnitude, int64_t flat,
                             Error **error)
{
    const TensorSpec *output = &problem->tensors[spec];
    error_set(error, problem->reference.location, "%s%s%s is left unwritten", output->name,
              magnitude ? ".magnitude" : "", layout_index_text(&output->layout, flat).text);
    return error_advise(error,
                        "check that its grid covers the output, and that it assigns each element "
                        "before adding to it; an output that is only to be viewed takes check: "
                        "false");
}

/* Gives the destination a new tensor on the device. */
static TensorHandle *add_remote(const ReferenceLaunch *launch, Destination destination,
                                GArray *destinations, Error **error)
{
    RemoteStore *store = on_device_store(launch->plan->device, error);
    g_autofree char *name =
        g_strconcat("the reference's ", launch->problem->tensors[destination.spec].name,
                    destination.magnitude ? ".magnitude" : "", NULL);
    TensorHandle *tensor =
        store ? remote_tensor_new(store, name, format_find("f64"), destination.count, error) : NULL;
    RemoteSpan span;
    if (!tensor || !remote_tensor_span(tensor, 0, &span))
        return tensor;
    destination.address = span.codes.address;
    g_array_append_val(destinations, destination);
    return tensor;
}

static bool finish_remote(const Problem *problem, const Destination *destination,
                          TensorHandle *tensor, Error **error)
{
    int64_t misses = handle_misses();
    Overview overview = overview_of(tensor, 0);
    if (handle_misses() != misses)
        return error_set(error, NO_LOCATION, "the device could not read the answer");
    if (overview.poisoned)
        return reject_unwritten(problem, destination->spec, destination->magnitude,
                                destination->first + overview.first_poisoned, error);
    return remote_tensor_seal(tensor, error);
}

static void drop_part(Parts *parts)
{
    g_clear_pointer(&parts->held[0], handle_unref);
    g_clear_pointer(&parts->held[1], handle_unref);
}

static bool compute_part(Parts *parts, Error **error)
{
    const TensorSpec *output = &parts->launch.problem->tensors[parts->spec];
    g_autoptr(GArray) destinations = g_array_new(FALSE, FALSE, sizeof(Destination));
    Destination destination = {
        .spec = parts->spec,
        .first = parts->first,
        .count = MIN(parts->part_elements, layout_elements(&output->layout) - parts->first)};
    for (int i = 0; i <= output->has_magnitude; i++) {
        destination.magnitude = i;
        if (!(parts->held[i] = add_remote(&parts->launch, destination, destinations, error)))
            return false;
    }
    if (!reference_launch_run(&parts->launch, destinations, error))
        return false;
    for (guint i = 0; i < destinations->len; i++)
        if (!finish_remote(parts->launch.problem, &g_array_index(destinations, Destination, i),
                           parts->held[i], error))
            return false;
    return true;
}

static bool take_part(Parts *parts, int64_t flat, Error **error)
{
    int64_t first = flat - flat % parts->part_elements;
    if (parts->held[0] && first == parts->first && remote_tensor_renew(parts->held[0]) &&
        remote_tensor_renew(parts->held[1]))
        return true;
    drop_part(parts);
    parts->first = first;
    if (compute_part(parts, error))
        return true;
    drop_part(parts);
    return false;
}

static bool make(Parts *parts, bool magnitude, int64_t flat, RemoteSpan *span)
{
    g_autoptr(Error) error = NULL;
    return parts->thread == g_thread_self() && *parts->alive && take_part(parts, flat, &error) &&
           remote_tensor_span(parts->held[magnitude], flat - parts->first, span);
}

static bool make_values(void *parts, int64_t flat, RemoteSpan *span)
{
    return make(parts, false, flat, span);
}

static bool make_magnitudes(void *parts, int64_t flat, RemoteSpan *span)
{
    return make(parts, true, flat, span);
}

static void clear_parts(void *box)
{
    Parts *parts = box;
    drop_part(parts);
    g_array_unref((GArray *)parts->launch.values);
    g_atomic_rc_box_release(parts->alive);
}

static void release_parts(void *parts)
{
    g_atomic_rc_box_release_full(parts, clear_parts);
}

/* One pass finds any element that is left unwritten, and keeps the sample. */
static bool survey_parts(Parts *parts, const Expected *expected, Error **error)
{
    int64_t elements = handle_elements(expected->want), count = MIN(elements, SAMPLE_LIMIT);
    g_autofree int64_t *flats = sample_flats(elements, count);
    for (int64_t first = 0, taken = 0; first < elements; first += parts->part_elements) {
        if (!take_part(parts, first, error))
            return false;
        int64_t start = taken;
        while (taken < count && flats[taken] < first + parts->part_elements)
            taken++;
        handle_prefetch(expected->want, flats + start, taken - start);
        handle_prefetch(expected->magnitude, flats + start, taken - start);
    }
    return true;
}

static bool answer_in_parts(const ReferenceLaunch *launch, bool *alive, int spec,
                            Expected *expected, Error **error)
{
    static const RemoteMaker values = {.make = make_values, .free = release_parts},
                             magnitudes = {.make = make_magnitudes, .free = release_parts};
    RemoteStore *store = on_device_store(launch->plan->device, error);
    if (!store)
        return false;
    Parts *parts = g_atomic_rc_box_new(Parts);
    *parts =
        (Parts){.launch = *launch,
                .alive = g_atomic_rc_box_acquire(alive),
                .thread = g_thread_self(),
                .spec = spec,
                .part_elements = slicing_part_elements(launch->slicing, launch->problem, spec)};
    parts->launch.values = g_array_ref((GArray *)launch->values);
    const TensorSpec *output = &launch->problem->tensors[spec];
    int64_t elements = layout_elements(&output->layout);
    expected->want = remote_tensor_in_parts(store, elements, &values, parts);
    if (output->has_magnitude)
        expected->magnitude =
            remote_tensor_in_parts(store, elements, &magnitudes, g_atomic_rc_box_acquire(parts));
    return survey_parts(parts, expected, error);
}

/* Beside the last place of a format with so little range, a float loses nothing that counts. */
static bool fits_floats(const ReferenceLaunch *launch, const TensorSpec *output)
{
    const Format *f16 = format_find("f16");
    return launch->slicing->sliced && output->format->max <= f16->max &&
           output->format->smallest >= f16->smallest && launch->problem->compute->bits <= 32;
}

static TensorHandle *add_on_host(const ReferenceLaunch *launch, Destination destination,
                                 GArray *destinations, Error **error)
{
    const TensorSpec *output = &launch->problem->tensors[destination.spec];
    destination.as_floats = destination.magnitude && launch->slicing->place == ANSWER_ON_HOST &&
                            fits_floats(launch, output);
    destination.poisoned = NO_FLAT;
    Tensor view = {.format = format_find(destination.as_floats ? "f32" : "f64"),
                   .layout = layout_packed(&output->layout)};
    g_autoptr(ShmBuffer) host =
        shm_buffer_new_unset(format_bytes(view.format, destination.count), error);
    if (!host)
        return NULL;
    destination.host = host;
    view.data = host->data;
    g_array_append_val(destinations, destination);
    return handle_new(host, &view);
}

/* A small output whose slices are scattered is put together on the device first. */
static bool is_assembled_on_device(const ReferenceLaunch *launch, int spec)
{
    Slice slice = slicing_first(launch->slicing);
    SliceBox box = slicing_box(launch->slicing, &slice, launch->problem, spec);
    return !slicing_box_is_together(&box);
}

static bool stays_on_device(const ReferenceLaunch *launch, int spec)
{
    return launch->slicing->place != ANSWER_ON_HOST &&
           on_device_suits(launch->plan->device, &launch->problem->tensors[spec]);
}

static TensorHandle **handle_for(GArray *outputs, const Destination *destination)
{
    Expected *expected = expected_at(outputs, destination->spec);
    return destination->magnitude ? &expected->magnitude : &expected->want;
}

static bool finish(const ReferenceLaunch *launch, const Destination *destination,
                   TensorHandle **tensor, Error **error)
{
    const Problem *problem = launch->problem;
    if (destination->host)
        return destination->poisoned == NO_FLAT ||
               reject_unwritten(problem, destination->spec, destination->magnitude,
                                destination->poisoned, error);
    if (!finish_remote(problem, destination, *tensor, error))
        return false;
    if (stays_on_device(launch, destination->spec))
        return true;
    g_autoptr(TensorHandle) remote = *tensor;
    g_autoptr(ShmBuffer) doubles = handle_doubles(remote, error);
    *tensor = handle_of_doubles(doubles, &problem->tensors[destination->spec].layout);
    return *tensor;
}

bool kernel_answer_compute(const ReferenceLaunch *launch, bool *alive, GArray *outputs,
                           Error **error)
{
    const Problem *problem = launch->problem;
    g_autoptr(GArray) destinations = g_array_new(FALSE, FALSE, sizeof(Destination));
    bool in_parts = launch->slicing->place == ANSWER_IN_PARTS;
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        bool computed = spec->role == ROLE_OUTPUT && !spec->expected;
        bool remote = computed && stays_on_device(launch, i);
        if (remote && in_parts) {
            if (!answer_in_parts(launch, alive, i, expected_at(outputs, i), error))
                return false;
            continue;
        }
        remote |= is_assembled_on_device(launch, i);
        for (int magnitude = !computed; magnitude <= spec->has_magnitude; magnitude++) {
            Destination destination = {
                .spec = i, .magnitude = magnitude, .count = layout_elements(&spec->layout)};
            if (!(*handle_for(outputs, &destination) = (remote ? add_remote : add_on_host)(
                      launch, destination, destinations, error)))
                return false;
        }
    }
    if (!reference_launch_run(launch, destinations, error))
        return false;
    for (guint i = 0; i < destinations->len; i++) {
        const Destination *destination = &g_array_index(destinations, Destination, i);
        if (!finish(launch, destination, handle_for(outputs, destination), error))
            return false;
    }
    return true;
}
