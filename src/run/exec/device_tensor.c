#include "run/exec/device_tensor.h"

#include <string.h>
#include <xxhash.h>

enum {
    PAGE = 4096,
    /* A guard band is as large as its tensor, within these limits, so that one extra tile lands
     * in it. */
    MIN_GUARD = 4 * PAGE,
    MAX_GUARD = 256 * PAGE,
    SPARSE_BYTES = 64 << 20,
    HASHED_BYTES = 4 << 20, /* at a time */
};

uint8_t device_tensor_poison(const Format *format)
{
    if (!format->has_nan)
        return 0x55;
    return format->bits == 8 && format_encode(format, __builtin_nan("")) == 0x80 ? 0x80 : 0xFF;
}

static int64_t span_bytes(const TensorSpec *spec)
{
    return format_bytes(spec->format, layout_span(&spec->layout));
}

bool device_tensor_is_sparse(const TensorSpec *spec)
{
    int64_t bytes = span_bytes(spec);
    return bytes > SPARSE_BYTES &&
           bytes / 16 > format_bytes(spec->format, layout_elements(&spec->layout));
}

double device_tensor_footprint(const TensorSpec *spec)
{
    double bytes = (double)span_bytes(spec);
    if (!device_tensor_is_sparse(spec))
        return bytes;
    const Layout *layout = &spec->layout;
    double run = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        if (layout->strides[axis] == 1)
            run = MAX(run, (double)layout->shape[axis]);
    double runs = (double)layout_elements(layout) / run;
    return MIN(bytes, runs * (run * spec->format->bits / 8 + 2 * PAGE));
}

static void append_range(GArray *ranges, int64_t offset, int64_t size)
{
    Range *last = ranges->len ? &g_array_index(ranges, Range, ranges->len - 1) : NULL;
    if (last && offset >= last->offset && offset <= last->offset + last->size)
        last->size = MAX(last->size, offset + size - last->offset);
    else
        g_array_append_val(ranges, ((Range){.offset = offset, .size = size}));
}

static int compare_ranges(const void *a, const void *b)
{
    int64_t left = ((const Range *)a)->offset, right = ((const Range *)b)->offset;
    return (left > right) - (left < right);
}

static void add_occupied_pages(const DeviceTensor *device_tensor)
{
    const TensorSpec *spec = &device_tensor->spec;
    g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(Range));
    int64_t elements = layout_elements(&spec->layout);
    for (int64_t flat = 0; flat < elements; flat++) {
        int64_t bit = layout_offset(&spec->layout, flat) * spec->format->bits;
        int64_t start = bit / 8 / PAGE * PAGE;
        int64_t end = ((bit + spec->format->bits - 1) / 8 / PAGE + 1) * PAGE;
        append_range(pages, device_tensor->guard + start, MIN(end, device_tensor->bytes) - start);
    }
    g_array_sort(pages, compare_ranges);
    for (guint i = 0; i < pages->len; i++) {
        Range page = g_array_index(pages, Range, i);
        append_range(device_tensor->ranges, page.offset, page.size);
    }
}

static int64_t total_bytes(const DeviceTensor *device_tensor)
{
    return device_tensor->bytes + 2 * device_tensor->guard;
}

GPtrArray *device_tensor_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)device_tensor_free);
}

DeviceTensor *device_tensor_new(Device *device, const TensorSpec *spec, bool guarded, Error **error)
{
    int64_t bytes = span_bytes(spec);
    int64_t guard = guarded ? CLAMP((bytes / PAGE + 1) * PAGE, MIN_GUARD, MAX_GUARD) : 0;
    Address base = device_allocate(device, bytes + 2 * guard, spec->name,
                                   (Range){.offset = guard, .size = bytes}, error);
    if (!base) {
        error_locate(error, spec->location);
        return NULL;
    }
    DeviceTensor *device_tensor = g_new(DeviceTensor, 1);
    *device_tensor = (DeviceTensor){
        .device = device,
        .generation = device_generation(device),
        .spec = *spec,
        .guard = guard,
        .bytes = bytes,
        .base = base,
        .ranges = g_array_new(FALSE, FALSE, sizeof(Range)),
    };
    append_range(device_tensor->ranges, 0, guard);
    if (device_tensor_is_sparse(spec))
        add_occupied_pages(device_tensor);
    else
        append_range(device_tensor->ranges, guard, bytes);
    append_range(device_tensor->ranges, guard + bytes, guard);
    return device_tensor;
}

DeviceTensor *device_tensor_over(Device *device, const TensorSpec *spec, Address address)
{
    DeviceTensor *device_tensor = g_new(DeviceTensor, 1);
    *device_tensor = (DeviceTensor){.device = device,
                                    .generation = -1,
                                    .spec = *spec,
                                    .bytes = span_bytes(spec),
                                    .base = address,
                                    .ranges = g_array_new(FALSE, FALSE, sizeof(Range))};
    append_range(device_tensor->ranges, 0, device_tensor->bytes);
    return device_tensor;
}

/* An input is guarded by poison, so that reading outside it spoils the result. An out-of-bounds
 * write shows only if it changes the guard bytes, so each other tensor gets a value of its own.
 * A packed format needs a byte that gives the same code in every element. */
void device_tensor_choose_guard_byte(DeviceTensor *device_tensor, int position)
{
    static const uint8_t small_numbers[] = {0xA7, 0xB3, 0xAD, 0xB9, 0xA3, 0xB1, 0x9D, 0xB5};
    const TensorSpec *spec = &device_tensor->spec;
    if (spec->role == ROLE_INPUT)
        device_tensor->guard_byte = device_tensor_poison(spec->format);
    else if (spec->format->bits < 8)
        device_tensor->guard_byte = SECOND_POISON;
    else
        device_tensor->guard_byte = small_numbers[position % G_N_ELEMENTS(small_numbers)];
}

void device_tensor_free(DeviceTensor *device_tensor)
{
    if (device_tensor->generation == device_generation(device_tensor->device))
        device_release(device_tensor->device, device_tensor->base);
    g_array_unref(device_tensor->ranges);
    g_free(device_tensor);
}

bool device_tensor_is_dense(const DeviceTensor *device_tensor)
{
    const Layout *layout = &device_tensor->spec.layout;
    return layout_span(layout) == layout_elements(layout) && !layout_overlaps(layout);
}

bool device_tensor_has_spare_bits(const DeviceTensor *device_tensor)
{
    return layout_span(&device_tensor->spec.layout) * device_tensor->spec.format->bits % 8;
}

Tensor device_tensor_view(const DeviceTensor *device_tensor, const ShmBuffer *host_copy)
{
    g_assert(host_copy->size >= device_tensor->bytes + 2 * device_tensor->guard);
    return (Tensor){.format = device_tensor->spec.format,
                    .layout = device_tensor->spec.layout,
                    .data = (char *)host_copy->data + device_tensor->guard};
}

/* A packed tensor's spare bits, and the pages that a sparse one leaves out, must be zeros. */
static ShmBuffer *new_host_copy(const DeviceTensor *device_tensor, Error **error)
{
    bool whole =
        !device_tensor_is_sparse(&device_tensor->spec) && device_tensor->spec.format->bits >= 8;
    return (whole ? shm_buffer_new_unset : shm_buffer_new)(total_bytes(device_tensor), error);
}

static ShmBuffer *guarded_host_copy(const DeviceTensor *device_tensor, Error **error)
{
    ShmBuffer *host_copy = new_host_copy(device_tensor, error);
    if (!host_copy)
        return NULL;
    char *data = host_copy->data;
    if (device_tensor_is_dense(device_tensor)) {
        memset(data, device_tensor->guard_byte, device_tensor->guard);
        memset(data + device_tensor->guard + device_tensor->bytes, device_tensor->guard_byte,
               device_tensor->guard);
        return host_copy;
    }
    for (guint i = 0; i < device_tensor->ranges->len; i++) {
        Range range = g_array_index(device_tensor->ranges, Range, i);
        memset(data + range.offset, device_tensor->guard_byte, range.size);
    }
    if (device_tensor_has_spare_bits(device_tensor))
        data[device_tensor->guard + device_tensor->bytes - 1] = 0;
    return host_copy;
}

ShmBuffer *device_tensor_encode(const DeviceTensor *device_tensor, const TensorHandle *values,
                                Error **error)
{
    ShmBuffer *host_copy = guarded_host_copy(device_tensor, error);
    if (host_copy) {
        Tensor tensor = device_tensor_view(device_tensor, host_copy);
        handle_write_all(values, &tensor);
    }
    return host_copy;
}

ShmBuffer *device_tensor_encode_uniform(const DeviceTensor *device_tensor, uint64_t code,
                                        Error **error)
{
    ShmBuffer *host_copy = guarded_host_copy(device_tensor, error);
    if (host_copy) {
        Tensor tensor = device_tensor_view(device_tensor, host_copy);
        tensor_fill(&tensor, code);
    }
    return host_copy;
}

uint64_t device_tensor_code(const DeviceTensor *device_tensor, uint8_t byte)
{
    uint64_t bytes = byte * UINT64_C(0x0101010101010101);
    return format_load(device_tensor->spec.format, &bytes, 0);
}

/* The bytes of a packed format also hold bits that belong to no element. */
static bool same_packed_elements(const DeviceTensor *device_tensor, const ShmBuffer *first,
                                 const ShmBuffer *second)
{
    enum {
        CHUNK = 2048
    };
    Tensor one = device_tensor_view(device_tensor, first),
           other = device_tensor_view(device_tensor, second);
    int64_t elements = layout_elements(&one.layout);
    for (int64_t start = 0; start < elements; start += CHUNK) {
        uint64_t a[CHUNK], b[CHUNK];
        int64_t count = MIN(CHUNK, elements - start);
        tensor_read_codes(&one, start, count, a);
        tensor_read_codes(&other, start, count, b);
        if (memcmp(a, b, count * sizeof *a) != 0)
            return false;
    }
    return true;
}

bool device_tensor_same(const DeviceTensor *device_tensor, const ShmBuffer *first,
                        const ShmBuffer *second)
{
    const char *a = first->data, *b = second->data;
    for (guint i = 0; i < device_tensor->ranges->len; i++) {
        Range range = g_array_index(device_tensor->ranges, Range, i);
        if (memcmp(a + range.offset, b + range.offset, range.size) != 0)
            return device_tensor->spec.format->bits < 8 &&
                   same_packed_elements(device_tensor, first, second);
    }
    return true;
}

bool device_tensor_upload(const DeviceTensor *device_tensor, const ShmBuffer *host_copy,
                          Error **error)
{
    return device_upload(device_tensor->device, device_tensor->base, host_copy,
                         (Range *)device_tensor->ranges->data, device_tensor->ranges->len, error);
}

ShmBuffer *device_tensor_download(const DeviceTensor *device_tensor, Error **error)
{
    g_autoptr(ShmBuffer) host_copy = new_host_copy(device_tensor, error);
    if (!host_copy ||
        !device_download(device_tensor->device, device_tensor->base, host_copy,
                         (Range *)device_tensor->ranges->data, device_tensor->ranges->len, error))
        return NULL;
    return g_steal_pointer(&host_copy);
}

bool device_tensor_hash(const DeviceTensor *device_tensor, uint64_t *hash, Error **error)
{
    int64_t size = total_bytes(device_tensor);
    g_autoptr(ShmBuffer) part = shm_buffer_new_unset(MIN(size, HASHED_BYTES), error);
    *hash = 0;
    for (int64_t done = 0; part && done < size; done += HASHED_BYTES) {
        Range range = {.offset = 0, .size = MIN(HASHED_BYTES, size - done)};
        if (!device_download(device_tensor->device, device_tensor->base + done, part, &range, 1,
                             error))
            return false;
        *hash = XXH3_64bits_withSeed(part->data, range.size, *hash);
    }
    return part;
}

ShmBuffer *device_tensor_download_bands(const DeviceTensor *device_tensor, Error **error)
{
    int64_t guard = device_tensor->guard;
    const Range bands[] = {{.offset = 0, .size = guard},
                           {.offset = guard + device_tensor->bytes, .size = guard}};
    g_autoptr(ShmBuffer) host_copy = shm_buffer_new(total_bytes(device_tensor), error);
    if (!host_copy || !device_download(device_tensor->device, device_tensor->base, host_copy, bands,
                                       G_N_ELEMENTS(bands), error))
        return NULL;
    return g_steal_pointer(&host_copy);
}

const DeviceTensor *device_tensor_add_restore(const DeviceTensor *device_tensor, GArray *steps,
                                              GPtrArray *spares, Error **error)
{
    DeviceTensor *spare =
        device_tensor_new(device_tensor->device, &device_tensor->spec, device_tensor->guard, error);
    if (!spare)
        return NULL;
    spare->guard_byte = device_tensor->guard_byte;
    g_ptr_array_add(spares, spare);
    for (guint i = 0; i < device_tensor->ranges->len; i++) {
        /* The bands are left alone, so that an out-of-bounds write there is still seen. */
        Range range = g_array_index(device_tensor->ranges, Range, i);
        int64_t start = MAX(range.offset, device_tensor->guard);
        int64_t end = MIN(range.offset + range.size, device_tensor->guard + device_tensor->bytes);
        Step step = {.kind = STEP_COPY,
                     .to = device_tensor->base + start,
                     .from = spare->base + start,
                     .size = end - start};
        g_array_append_val(steps, step);
    }
    return spare;
}

/* The byte that, repeated, makes every element `code`; -1 if there is none. */
static int repeating_byte(const Format *format, uint64_t code)
{
    uint8_t bytes[64] = {0};
    for (int i = 0; i < 8; i++)
        format_store(format, bytes, i, code);
    return memcmp(bytes, bytes + 1, format->bits - 1) == 0 ? bytes[0] : -1;
}

bool device_tensor_add_fill(const DeviceTensor *device_tensor, uint64_t code, GArray *steps,
                            GPtrArray *spares, Error **error)
{
    int byte = repeating_byte(device_tensor->spec.format, code);
    if (byte >= 0 && device_tensor_is_dense(device_tensor)) {
        Step step = {.kind = STEP_FILL,
                     .to = device_tensor_address(device_tensor),
                     .size = device_tensor->bytes,
                     .byte = byte};
        g_array_append_val(steps, step);
        return true;
    }
    g_autoptr(ShmBuffer) host_copy = device_tensor_encode_uniform(device_tensor, code, error);
    const DeviceTensor *spare =
        host_copy ? device_tensor_add_restore(device_tensor, steps, spares, error) : NULL;
    return spare && device_tensor_upload(spare, host_copy, error);
}

const DeviceTensor *device_tensor_find(const GPtrArray *device_tensors, const char *name)
{
    for (guint i = 0; i < device_tensors->len; i++) {
        const DeviceTensor *device_tensor = device_tensors->pdata[i];
        if (g_str_equal(device_tensor->spec.name, name))
            return device_tensor;
    }
    return NULL;
}
