#include "run/reference/slicing.h"

#include "run/exec/memory_check.h"
#include "run/exec/on_device.h"

/* In bytes. */
#define DRIVER_MEMORY 1.5e9 /* what a context, its code and the timing's scratch memory take */
#define LARGEST_SLICE 8e9
#define EMULATED_SLICE 16e6

typedef struct {
    double own;     /* the kernel's tensors */
    double kept;    /* a copy of each large output, and its grades */
    double doubles; /* all that the reference is given */
    double answers; /* those of them that are of large outputs */
    int large_outputs;
} Needs;

static double doubles_of(const TensorSpec *spec, int64_t elements)
{
    return slicing_is_passed(spec) ? (double)elements * sizeof(double) * (1 + spec->has_magnitude)
                                   : 0;
}

static Needs needs_of(Device *device, const Problem *problem)
{
    Needs needs = {0};
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        int64_t elements = layout_elements(&spec->layout);
        needs.own += spec->of_reference ? 0 : device_tensor_footprint(spec);
        needs.doubles += doubles_of(spec, elements);
        if (spec->role != ROLE_OUTPUT || !on_device_suits(device, spec))
            continue;
        needs.kept += (double)elements * (MAX(spec->format->bits / 8, 1) + 1);
        needs.answers += doubles_of(spec, elements);
        needs.large_outputs++;
    }
    return needs;
}

Slice slicing_first(const Slicing *slicing)
{
    Slice slice = {0};
    memcpy(slice.length, slicing->lengths, sizeof slice.length);
    return slice;
}

bool slicing_next(const Slicing *slicing, Slice *slice)
{
    for (int i = slicing->sliced ? slicing->sliced->slice_count : 0; i-- > 0;) {
        int64_t size = slicing->sliced->slices[i].size;
        slice->first[i] = (slice->first[i] + slice->length[i]) % size;
        slice->length[i] = MIN(slicing->lengths[i], size - slice->first[i]);
        if (slice->first[i])
            return true;
    }
    return false;
}

SliceBox slicing_box(const Slicing *slicing, const Slice *slice, const Problem *problem, int spec)
{
    int64_t elements = layout_elements(&problem->tensors[spec].layout);
    SliceBox box = {.elements = elements, .end = elements};
    for (int i = 0; slicing->sliced && i < slicing->sliced->slice_count; i++) {
        const SliceSize *size = &slicing->sliced->slices[i];
        int64_t stride = problem->tensors[spec].of_reference ? 0 : size->strides[spec];
        if (!stride || slice->length[i] == size->size)
            continue;
        box.elements = box.elements / size->size * slice->length[i];
        box.first += slice->first[i] * stride;
        box.end -= (size->size - slice->first[i] - slice->length[i]) * stride;
        int64_t at = box.cuts.count++;
        for (; at > 0 && box.cuts.items[at - 1].stride < stride; at--)
            box.cuts.items[at] = box.cuts.items[at - 1];
        box.cuts.items[at] = (Cut){.stride = stride,
                                   .size = size->size,
                                   .first = slice->first[i],
                                   .length = slice->length[i]};
    }
    return box;
}

int64_t slicing_part_elements(const Slicing *slicing, const Problem *problem, int spec)
{
    Slice slice = slicing_first(slicing);
    Cuts cuts = slicing_box(slicing, &slice, problem, spec).cuts;
    /* A part that ends where slices do has none of them computed twice. */
    for (int i = 0; i < cuts.count; i++) {
        int64_t run = cuts.items[i].length * cuts.items[i].stride;
        if (run <= slicing->spare_elements)
            return slicing->spare_elements / run * run;
    }
    return slicing->spare_elements;
}

/* The reference's own workspaces are left out, since only resolving a slice tells their size. */
static double slice_bytes(const Slicing *slicing, const Problem *problem)
{
    Slice slice = slicing_first(slicing);
    double bytes = 0;
    for (int i = 0; i < problem->tensor_count; i++)
        if (!problem->tensors[i].of_reference)
            bytes +=
                doubles_of(&problem->tensors[i], slicing_box(slicing, &slice, problem, i).elements);
    return bytes;
}

/* Halves the length that saves most. Outer sizes are preferred, so that elements stay together. */
static bool halve(Slicing *slicing, const Problem *problem)
{
    double before = slice_bytes(slicing, problem), most_saved = 0;
    int best = -1;
    for (int i = 0; i < slicing->sliced->slice_count; i++) {
        Slicing trial = *slicing;
        trial.lengths[i] = (trial.lengths[i] + 1) / 2;
        double saved = before - slice_bytes(&trial, problem);
        if (saved > 2 * most_saved) {
            most_saved = saved;
            best = i;
        }
    }
    if (best >= 0)
        slicing->lengths[best] = (slicing->lengths[best] + 1) / 2;
    return best >= 0;
}

static void shrink_to(Slicing *slicing, const Problem *problem, double bytes)
{
    for (int i = 0; i < slicing->sliced->slice_count; i++)
        slicing->lengths[i] = slicing->sliced->slices[i].size;
    while (slice_bytes(slicing, problem) > bytes && halve(slicing, problem))
        continue;
}

static bool is_all_together(const Slicing *slicing, const Problem *problem)
{
    Slice slice = slicing_first(slicing);
    for (int i = 0; i < problem->tensor_count; i++) {
        SliceBox box = slicing_box(slicing, &slice, problem, i);
        if (!slicing_box_is_together(&box))
            return false;
    }
    return true;
}

/* The emulator's memory is the host's, so slices that cost no more time are always worth it. A
 * tensor that every slice needs whole would be written again for each. */
static void save_host_memory(Slicing *slicing, const Problem *problem, double whole)
{
    shrink_to(slicing, problem, EMULATED_SLICE);
    Slice slice = slicing_first(slicing);
    double all = 0, each = slice_bytes(slicing, problem);
    do
        all += each;
    while (all <= 2 * whole && slicing_next(slicing, &slice));
    if (all > 2 * whole || !is_all_together(slicing, problem))
        slicing_clear(slicing);
}

static bool reject(const Problem *problem, const DeviceInfo *device, const Slicing *slicing,
                   double needed, double room, Error **error)
{
    error_set(error, problem->reference.location,
              "%s needs %s as doubles, and the case's own tensors leave %s of %s",
              slicing->sliced ? "its smallest slice" : "it", text_bytes(needed).text,
              text_bytes(MAX(room, 0)).text, device->name);
    if (slicing->sliced)
        return error_advise(error, "use a smaller shape");
    return error_advise(error, "use a smaller shape, or list under its 'slices' a size along which "
                               "it can compute a part at a time; see hiplens-config(5)");
}

static bool reject_outputs(const Problem *problem, const DeviceInfo *device, const Needs *needs,
                           Error **error)
{
    error_set(error, problem->reference.location,
              "%s has no room for a slice: of its %s, the case's own tensors take %s, and a copy "
              "of the outputs with their grades takes %s",
              device->name, text_bytes((double)device->memory).text, text_bytes(needs->own).text,
              text_bytes(needs->kept).text);
    return error_advise(error, "use a smaller shape");
}

bool slicing_plan(Device *device, const Problem *problem, Slicing *slicing, Error **error)
{
    const DeviceInfo *info = device_info(device);
    const char *given = g_getenv("HIPLENS_REFERENCE_MEMORY");
    Needs needs = needs_of(device, problem);
    double all = given ? g_ascii_strtod(given, NULL) : (double)info->memory - needs.own;
    double room = given ? all : all - needs.kept - MIN(DRIVER_MEMORY, (double)info->memory / 16);
    *slicing = (Slicing){.place = needs.large_outputs ? ANSWER_ON_DEVICE : ANSWER_ON_HOST};
    /* A failure may need a second answer, with subnormal inputs flushed. */
    bool fits = needs.doubles + needs.answers <= room;
    bool thrifty = info->emulated && !needs.large_outputs && needs.doubles > 2 * EMULATED_SLICE;
    if (fits && !thrifty)
        return true;

    if (!(slicing->sliced = problem_resolve_slice(problem, NULL, fits ? NULL : error)))
        return fits;
    if (slicing->sliced->slice_count && room <= 0 && needs.doubles > all)
        return reject_outputs(problem, info, &needs, error);
    if (!slicing->sliced->slice_count || room <= 0) {
        slicing_clear(slicing);
        slicing->place = ANSWER_ON_HOST;
        return needs.doubles <= all ? memory_check_on_host(problem, error)
                                    : reject(problem, info, slicing, needs.doubles, all, error);
    }
    if (fits) {
        save_host_memory(slicing, problem, needs.doubles);
        return true;
    }
    shrink_to(slicing, problem, MIN(room / 4, LARGEST_SLICE));
    if (needs.answers > room / 4)
        slicing->place = ANSWER_IN_PARTS;
    double spare = MIN(room / 4, LARGEST_SLICE) / 2 / MAX(needs.large_outputs, 1) / sizeof(double);
    slicing->spare_elements = MAX((int64_t)spare, 1);
    double bytes = slice_bytes(slicing, problem);
    return bytes <= room / 2 || reject(problem, info, slicing, bytes, room / 2, error);
}

void slicing_clear(Slicing *slicing)
{
    g_clear_pointer(&slicing->sliced, problem_unref);
}
