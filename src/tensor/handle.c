#include "tensor/handle.h"

#include <math.h>
#include <string.h>

enum {
    LARGE_ELEMENTS = 1 << 20,
    PARALLEL_ELEMENTS = 1 << 16,
};

struct TensorHandle {
    ShmBuffer *storage; /* or else a source, with which the view has only its format */
    const HandleSource *source;
    void *data;
    Tensor view;
    int64_t elements;
    const double *doubles; /* the view's data if that is row-major doubles, else NULL */
};

static _Thread_local int64_t misses;

static bool is_double(const Format *format)
{
    return format->kind == FORMAT_FLOAT && format->bits == 64;
}

int64_t handle_large_elements(void)
{
    const char *text = g_getenv("HIPLENS_LARGE_ELEMENTS");
    return text && *text ? MAX(g_ascii_strtoll(text, NULL, 10), 1) : LARGE_ELEMENTS;
}

TensorHandle *handle_new(ShmBuffer *storage, const Tensor *view)
{
    const Format *format = view->format;
    g_assert(format_bytes(format, layout_span(&view->layout)) <= storage->size);
    TensorHandle *tensor = g_atomic_rc_box_new(TensorHandle);
    *tensor = (TensorHandle){
        .storage = shm_buffer_ref(storage),
        .view = *view,
        .elements = layout_elements(&view->layout),
        .doubles = is_double(format) && layout_is_packed(&view->layout) ? view->data : NULL,
    };
    return tensor;
}

TensorHandle *handle_of_doubles(ShmBuffer *storage, const Layout *layout)
{
    if (!storage)
        return NULL;
    Tensor view = {
        .format = format_find("f64"), .layout = layout_packed(layout), .data = storage->data};
    return handle_new(storage, &view);
}

TensorHandle *handle_of_source(const Format *format, int64_t elements, const HandleSource *source,
                               void *data)
{
    TensorHandle *tensor = g_atomic_rc_box_new(TensorHandle);
    *tensor =
        (TensorHandle){.source = source, .data = data, .view.format = format, .elements = elements};
    return tensor;
}

void *handle_source_data(const TensorHandle *tensor, const HandleSource *source)
{
    return tensor && tensor->source == source ? tensor->data : NULL;
}

TensorHandle *handle_ref(TensorHandle *tensor)
{
    return tensor ? g_atomic_rc_box_acquire(tensor) : NULL;
}

static void clear(void *box)
{
    TensorHandle *tensor = box;
    shm_buffer_unref(tensor->storage);
    if (tensor->source)
        tensor->source->free(tensor->data);
}

void handle_unref(TensorHandle *tensor)
{
    if (tensor)
        g_atomic_rc_box_release_full(tensor, clear);
}

int64_t handle_elements(const TensorHandle *tensor)
{
    return tensor->elements;
}

const Format *handle_format(const TensorHandle *tensor)
{
    return tensor->view.format;
}

double handle_at(const TensorHandle *tensor, int64_t flat)
{
    double value;
    return *handle_range(tensor, flat, 1, &value);
}

static void read_source(const TensorHandle *tensor, int64_t first, int64_t count, double *values)
{
    uint64_t codes[HANDLE_CHUNK];
    bool direct = is_double(tensor->view.format);
    if (!tensor->source->read(tensor->data, first, count, direct ? (void *)values : codes)) {
        misses++;
        for (int64_t i = 0; i < count; i++)
            values[i] = NAN;
    } else if (!direct) {
        format_decode_many(tensor->view.format, codes, count, values);
    }
}

const double *handle_range(const TensorHandle *tensor, int64_t first, int64_t count,
                           double *scratch)
{
    g_assert(first >= 0 && count <= HANDLE_CHUNK && first + count <= tensor->elements);
    if (tensor->doubles)
        return tensor->doubles + first;
    if (tensor->source)
        read_source(tensor, first, count, scratch);
    else
        tensor_read(&tensor->view, first, count, scratch);
    return scratch;
}

void handle_read(const TensorHandle *tensor, int64_t first, int64_t count, double *values)
{
    bool missed = false;
#pragma omp parallel for reduction(| : missed) if (count >= PARALLEL_ELEMENTS)
    for (int64_t done = 0; done < count; done += HANDLE_CHUNK) {
        int64_t length = MIN(HANDLE_CHUNK, count - done), before = misses;
        const double *read = handle_range(tensor, first + done, length, values + done);
        if (read != values + done)
            memcpy(values + done, read, length * sizeof *values);
        missed |= misses != before;
    }
    misses += missed;
}

ShmBuffer *handle_doubles(const TensorHandle *tensor, Error **error)
{
    int64_t size = tensor->elements * (int64_t)sizeof(double);
    if (tensor->doubles && tensor->storage->size == size)
        return shm_buffer_ref(tensor->storage);
    ShmBuffer *doubles = shm_buffer_new_unset(size, error);
    if (doubles)
        handle_read(tensor, 0, tensor->elements, doubles->data);
    return doubles;
}

void handle_write_all(const TensorHandle *tensor, const Tensor *to)
{
    bool missed = false;
#pragma omp parallel for reduction(| : missed) if (tensor_writes_in_parallel(to))
    for (int64_t first = 0; first < tensor->elements; first += HANDLE_CHUNK) {
        double scratch[HANDLE_CHUNK];
        int64_t count = MIN(HANDLE_CHUNK, tensor->elements - first), before = misses;
        tensor_write(to, first, count, handle_range(tensor, first, count, scratch));
        missed |= misses != before;
    }
    misses += missed;
}

void handle_read_codes(const TensorHandle *tensor, int64_t first, int64_t count, uint64_t *codes)
{
    g_assert(first >= 0 && count <= HANDLE_CHUNK && first + count <= tensor->elements);
    if (!tensor->source) {
        tensor_read_codes(&tensor->view, first, count, codes);
    } else if (!tensor->source->read(tensor->data, first, count, codes)) {
        misses++;
        memset(codes, 0, count * sizeof *codes);
    }
}

void handle_prefetch(const TensorHandle *tensor, const int64_t *flats, int64_t count)
{
    if (tensor && tensor->source && tensor->source->prefetch)
        tensor->source->prefetch(tensor->data, flats, count);
}

int64_t handle_misses(void)
{
    return misses;
}

void handle_note_miss(void)
{
    misses++;
}

void handle_window_move(HandleWindow *window, int64_t flat)
{
    g_assert(flat >= 0 && flat < window->tensor->elements);
    window->first = flat - flat % HANDLE_CHUNK;
    window->count = MIN(HANDLE_CHUNK, window->tensor->elements - window->first);
    window->values = handle_range(window->tensor, window->first, window->count, window->scratch);
}
