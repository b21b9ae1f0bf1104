#include "run/reference/reference_launch.h"

#include "run/exec/on_device.h"
#include "verify/overview.h"

/* One slice being run. */
typedef struct {
    const ReferenceLaunch *launch;
    Device *device;
    GArray *destinations;
    Slice slice;
    const Problem *own;        /* the problem as this slice's launches see it */
    GPtrArray *device_tensors; /* the problem's, in order, and then the magnitudes */
} SliceRun;

static SliceBox box_of(const SliceRun *run, int spec)
{
    return slicing_box(run->launch->slicing, &run->slice, run->launch->problem, spec);
}

static DeviceTensor *new_doubles(Device *device, const char *name, int64_t count, Error **error)
{
    TensorSpec spec = {.name = name,
                       .format = format_find("f64"),
                       .layout = {.rank = 1, .shape = {count}, .strides = {1}}};
    return device_tensor_new(device, &spec, false, error);
}

/* Copies between the slice's elements and a flat range of the whole tensor. */
static bool copy_cut(Device *device, CutQuery argument, Error **error)
{
    RemoteStore *store = on_device_store(device, error);
    Query query = {.kind = QUERY_CUT, .items = argument.count, QUERY_ARGUMENT(argument)};
    return store && remote_store_query(store, &query, error);
}

static bool write_input(const SliceRun *run, const TensorHandle *values, const SliceBox *box,
                        Address to, Error **error)
{
    if (slicing_box_is_together(box))
        return on_device_write_doubles(run->device, values, box->first, box->elements, to, error);
    int64_t most = MIN(run->launch->slicing->spare_elements, box->end - box->first);
    g_autoptr(DeviceTensor) scratch = new_doubles(run->device, "scratch", most, error);
    for (int64_t first = box->first; scratch && first < box->end; first += most) {
        CutQuery argument = {.whole = scratch->base,
                             .first = first,
                             .count = MIN(most, box->end - first),
                             .slice = to,
                             .cuts = box->cuts,
                             .into_slice = true};
        if (!on_device_write_doubles(run->device, values, first, argument.count, scratch->base,
                                     error) ||
            !copy_cut(run->device, argument, error))
            return false;
    }
    return scratch;
}

/* A reference that runs whole writes straight to its destination. */
static Address find_in_place(const SliceRun *run, int spec, bool magnitude)
{
    for (guint i = 0; !run->launch->slicing->sliced && i < run->destinations->len; i++) {
        const Destination *destination = &g_array_index(run->destinations, Destination, i);
        if (destination->spec == spec && destination->magnitude == magnitude)
            return destination->address;
    }
    return 0;
}

/* Adds the tensor as packed doubles, holding its values or else poison. */
static bool add_doubles(const SliceRun *run, int index, bool magnitude, Error **error)
{
    TensorSpec spec = run->own->tensors[index];
    SliceBox box = box_of(run, index);
    const TensorHandle *values = input_data_at(run->launch->values, index)->handle;
    if (!slicing_is_passed(&spec)) {
        spec = device_tensor_placeholder(&spec);
        values = NULL;
    } else if (box.cuts.count) {
        spec.layout = (Layout){.rank = 1, .shape = {box.elements}};
    } else if (spec.of_reference && values) {
        box.elements = box.end = MIN(box.elements, layout_elements(&spec.layout));
    }
    if (magnitude) {
        g_autofree char *name = g_strconcat(spec.name, ".magnitude", NULL);
        spec.name = g_intern_string(name);
        values = NULL;
    }
    spec.format = format_find("f64");
    spec.layout = layout_packed(&spec.layout);
    Address in_place = find_in_place(run, index, magnitude);
    DeviceTensor *device_tensor = in_place ? device_tensor_over(run->device, &spec, in_place)
                                           : device_tensor_new(run->device, &spec, false, error);
    if (!device_tensor)
        return false;
    g_ptr_array_add(run->device_tensors, device_tensor);
    if (values)
        return write_input(run, values, &box, device_tensor->base, error);
    Step poison = {
        .kind = STEP_FILL, .to = device_tensor->base, .size = device_tensor->bytes, .byte = 0xFF};
    return device_run(run->device, (Steps){.items = &poison, .count = 1}, error);
}

static guint position_of(const Problem *problem, const Destination *destination)
{
    guint position = destination->magnitude ? problem->tensor_count : destination->spec;
    for (int i = 0; destination->magnitude && i < destination->spec; i++)
        position += problem->tensors[i].has_magnitude;
    return position;
}

static bool download(const DeviceTensor *from, const SliceBox *box, Destination *destination,
                     Error **error)
{
    g_assert(slicing_box_is_together(box));
    bool direct = !destination->as_floats;
    g_autoptr(ShmBuffer) doubles =
        direct ? shm_buffer_ref(destination->host) : shm_buffer_new_unset(from->bytes, error);
    Range range = {.offset = direct ? box->first * (int64_t)sizeof(double) : 0,
                   .size = from->bytes};
    if (!doubles ||
        !device_download(from->device, from->base - range.offset, doubles, &range, 1, error))
        return false;
    const double *values = (const double *)doubles->data + range.offset / sizeof(double);
    int64_t poisoned = destination->poisoned;
#pragma omp parallel for reduction(min : poisoned) if (box->elements > 1 << 18)
    for (int64_t i = 0; i < box->elements; i++)
        poisoned =
            bits_of_double(values[i]) == UINT64_MAX ? MIN(poisoned, box->first + i) : poisoned;
    destination->poisoned = poisoned;
    const uint64_t float_bits = UINT64_MAX << 29;
    for (int64_t i = 0; !direct && i < box->elements; i++)
        ((float *)destination->host->data)[box->first + i] =
            isnan(values[i]) ? NAN : (float)double_of_bits(bits_of_double(values[i]) & float_bits);
    return true;
}

/* The part of the destination's range in which the slice has elements; false if there is none. */
static bool overlap(const SliceBox *box, const Destination *destination, int64_t *first,
                    int64_t *end)
{
    *first = MAX(box->first, destination->first);
    *end = MIN(box->end, destination->first + destination->count);
    return *first < *end;
}

static bool deliver(const SliceRun *run, Destination *destination, Error **error)
{
    const DeviceTensor *from = run->device_tensors->pdata[position_of(run->own, destination)];
    SliceBox box = box_of(run, destination->spec);
    int64_t first, end;
    if (from->base == destination->address || !overlap(&box, destination, &first, &end))
        return true;
    if (destination->host)
        return download(from, &box, destination, error);
    CutQuery argument = {.whole =
                             destination->address + (first - destination->first) * sizeof(double),
                         .first = first,
                         .count = end - first,
                         .slice = from->base,
                         .cuts = box.cuts};
    return copy_cut(run->device, argument, error);
}

static bool run_slice(const SliceRun *run, LaunchPlan *plan, Error **error)
{
    const Problem *own = run->own;
    for (int i = 0; i < own->tensor_count; i++)
        if (!add_doubles(run, i, false, error))
            return false;
    for (int i = 0; i < own->tensor_count; i++)
        if (own->tensors[i].has_magnitude && !add_doubles(run, i, true, error))
            return false;
    if (!launch_plan_bind(plan, run->device_tensors, run->launch->values, error) ||
        !launch_plan_run(plan, error))
        return false;
    for (guint i = 0; i < run->destinations->len; i++)
        if (!deliver(run, &g_array_index(run->destinations, Destination, i), error))
            return false;
    return true;
}

static bool is_wanted(const SliceRun *run)
{
    for (guint i = 0; i < run->destinations->len; i++) {
        const Destination *destination = &g_array_index(run->destinations, Destination, i);
        SliceBox box = box_of(run, destination->spec);
        int64_t first, end;
        if (overlap(&box, destination, &first, &end))
            return true;
    }
    return false;
}

bool reference_launch_run(const ReferenceLaunch *launch, GArray *destinations, Error **error)
{
    g_autoptr(Problem) own = NULL;
    g_autoptr(LaunchPlan) plan = NULL;
    g_autoptr(GPtrArray) device_tensors = device_tensor_array_new();
    SliceRun run = {.launch = launch,
                    .device = launch->plan->device,
                    .destinations = destinations,
                    .slice = slicing_first(launch->slicing),
                    .own = launch->problem,
                    .device_tensors = device_tensors};
    if (!launch->slicing->sliced)
        return run_slice(&run, launch->plan, error);
    Slice resolved = {0};
    do {
        if (!is_wanted(&run))
            continue;
        g_ptr_array_set_size(device_tensors, 0);
        if (memcmp(resolved.length, run.slice.length, sizeof resolved.length) != 0) {
            resolved = run.slice;
            g_clear_pointer(&plan, launch_plan_free);
            problem_unref(own);
            run.own = own = problem_resolve_slice(launch->problem, resolved.length, error);
            plan = own ? launch_plan_compile(run.device, &own->reference, NULL, error) : NULL;
        }
        if (!plan || !run_slice(&run, plan, error))
            return false;
    } while (slicing_next(launch->slicing, &run.slice));
    return true;
}
