#include "run/exec/on_device.h"

#include "run/exec/computed_input.h"
#include "run/exec/device_generate.h"
#include "run/exec/utility.h"

enum {
    UPLOADED_ELEMENTS = 1 << 20
};

static bool keeps_tensors(Device *device)
{
    /* A debugger or a profiler would stop in hiplens's own kernels. */
    return !device_is_wrapped(device) &&
           (!device_info(device)->emulated || g_getenv("HIPLENS_LARGE_ELEMENTS"));
}

bool on_device_suits(Device *device, const TensorSpec *spec)
{
    const Layout *layout = &spec->layout;
    return layout_elements(layout) >= handle_large_elements() && keeps_tensors(device) &&
           !layout_overlaps(layout) && layout_span(layout) * spec->format->bits % 8 == 0 &&
           !device_tensor_is_sparse(spec);
}

RemoteStore *on_device_store(Device *device, Error **error)
{
    RemoteStore *store = device_open_store(device, error);
    const Program *program =
        store ? utility_load(device, "queries.hip", remote_store_entries, error) : NULL;
    if (!program)
        return NULL;
    remote_store_set_program(store, program->id);
    return store;
}

bool on_device_check(Device *device, Error **error)
{
    if (!device_store(device) || remote_store_is_empty(device_store(device)))
        return true;
    RemoteStore *store = on_device_store(device, error);
    return store && remote_store_check(store, error);
}

bool on_device_generates(const DeviceTensor *device_tensor, const TensorHandle *values)
{
    KeptSizes kept;
    const TensorSpec *origin = computed_input_origin(values, &kept);
    return origin && origin->generator == device_tensor->spec.generator && kept.least == 0 &&
           kept.most == INFINITY && device_generate_supports(origin) &&
           on_device_suits(device_tensor->device, origin);
}

static bool upload_doubles(Device *device, const TensorHandle *values, int64_t first, int64_t count,
                           Address to, Error **error)
{
    g_autoptr(ShmBuffer) part =
        shm_buffer_new_unset(MIN(count, UPLOADED_ELEMENTS) * (int64_t)sizeof(double), error);
    for (int64_t done = 0; part && done < count; done += UPLOADED_ELEMENTS) {
        int64_t length = MIN(UPLOADED_ELEMENTS, count - done);
        handle_read(values, first + done, length, part->data);
        if (!device_upload(device, to + done * sizeof(double), part,
                           &(Range){.offset = 0, .size = length * (int64_t)sizeof(double)}, 1,
                           error))
            return false;
    }
    return part;
}

bool on_device_write_doubles(Device *device, const TensorHandle *values, int64_t first,
                             int64_t count, Address to, Error **error)
{
    KeptSizes kept;
    const TensorSpec *origin = computed_input_origin(values, &kept);
    if (!origin || !on_device_suits(device, origin) || !device_generate_supports(origin))
        return upload_doubles(device, values, first, count, to, error);
    if (!device_generate_values(device, origin, first, count, to, error))
        return false;
    if (kept.least == 0 && kept.most == INFINITY)
        return true;
    RemoteStore *store = on_device_store(device, error);
    ZeroQuery argument = {.address = to, .count = count, .least = kept.least, .most = kept.most};
    Query query = {.kind = QUERY_ZERO, .items = count, QUERY_ARGUMENT(argument)};
    return store && remote_store_query(store, &query, error);
}

bool on_device_fill(RemoteStore *store, const DeviceTensor *device_tensor, uint64_t code,
                    Error **error)
{
    Step guards = {.kind = STEP_FILL,
                   .to = device_tensor->base,
                   .size = device_tensor->bytes + 2 * device_tensor->guard,
                   .byte = device_tensor->guard_byte};
    SpreadQuery argument = {.to = device_elements(device_tensor),
                            .count = layout_elements(&device_tensor->spec.layout),
                            .code = code};
    Query query = {.kind = QUERY_SPREAD, .items = argument.count, QUERY_ARGUMENT(argument)};
    return device_run(device_tensor->device, (Steps){.items = &guards, .count = 1}, error) &&
           remote_store_query(store, &query, error);
}

bool on_device_digest(RemoteStore *store, const DeviceTensor *device_tensor, Digest *digest,
                      Error **error)
{
    return remote_store_digest(store, device_tensor->base,
                               device_tensor->bytes + 2 * device_tensor->guard,
                               device_tensor->guard_byte, digest, error);
}

/* Copies the elements to `copy`, or else compares them with it. */
static bool pack(RemoteStore *store, const DeviceTensor *device_tensor, const TensorHandle *copy,
                 bool compares, Packed *packed, Error **error)
{
    RemoteSpan span;
    bool present = remote_tensor_span(copy, 0, &span);
    g_assert(present);
    PackQuery argument = {.from = device_elements(device_tensor),
                          .count = span.count,
                          .code = device_tensor_code(device_tensor, device_tensor->guard_byte)};
    *(compares ? &argument.compared : &argument.to) = span.codes;
    Query query = {.kind = QUERY_PACK,
                   .items = span.count,
                   QUERY_ARGUMENT(argument),
                   .answer = packed,
                   .size = sizeof *packed};
    return remote_store_query(store, &query, error);
}

/* Whether a third copy would leave the device too little room, and the tensor can stand for it. */
static bool is_worth_lending(const DeviceTensor *device_tensor)
{
    const TensorSpec *spec = &device_tensor->spec;
    return device_tensor->bytes > device_info(device_tensor->device)->memory / 8 &&
           spec->format->bits >= 8 && layout_is_packed(&spec->layout);
}

static TensorHandle *copy_of(RemoteStore *store, const DeviceTensor *device_tensor, bool is_later,
                             Packed *packed, Error **error)
{
    const TensorSpec *spec = &device_tensor->spec;
    int64_t elements = layout_elements(&spec->layout);
    g_autofree char *name = g_strconcat("a copy of ", spec->name, NULL);
    bool lends = is_later && is_worth_lending(device_tensor);
    g_autoptr(TensorHandle) copy =
        lends ? remote_tensor_lent(store, name, spec->format, elements,
                                   device_tensor_address(device_tensor))
              : remote_tensor_new(store, name, spec->format, elements, error);
    if (!copy || (!lends && !pack(store, device_tensor, copy, false, packed, error)) ||
        !remote_tensor_seal(copy, error))
        return NULL;
    return g_steal_pointer(&copy);
}

TensorHandle *on_device_snapshot(RemoteStore *store, const DeviceTensor *device_tensor,
                                 TensorHandle *earlier, bool *guarded, Error **error)
{
    g_autoptr(GRecMutexLocker) held = remote_store_hold(store);
    Packed packed = {.differing = 1};
    bool is_later = earlier && remote_tensor_renew(earlier);
    if (is_later && !pack(store, device_tensor, earlier, true, &packed, error))
        return NULL;
    g_autoptr(TensorHandle) copy = packed.differing
                                       ? copy_of(store, device_tensor, is_later, &packed, error)
                                       : handle_ref(earlier);
    if (!copy)
        return NULL;
    Digest all;
    if (guarded && !on_device_digest(store, device_tensor, &all, error))
        return NULL;
    /* The guard bytes are untouched if only the elements' bits differ from theirs. */
    if (guarded)
        *guarded = all.other_bits == packed.other_bits;
    return g_steal_pointer(&copy);
}
