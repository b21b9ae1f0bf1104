/* A tensor's elements, wherever they are: in the host's memory, on a GPU, or computed as they are
 * read. Readers ask for one element or a short range, and never see the storage.
 *
 * A handle is immutable and reference-counted, and any thread may read it. Indices are flat.
 *
 * Elements on a GPU are lost with the worker. A read of those is a *miss*: it gives NaN, or a code
 * of 0, and counts in handle_misses. Whoever judges or shows values compares that count before and
 * after, and drops the work if it rose. */
#pragma once

#include "base/shm_buffer.h"
#include "tensor/tensor.h"

enum {
    HANDLE_CHUNK = 2048 /* the longest range that is read at once */
};

typedef struct TensorHandle TensorHandle;

/* Supplies elements that are not in the host's memory. Several threads may call it at once. */
typedef struct {
    /* The codes of up to HANDLE_CHUNK elements; false for a miss. */
    bool (*read)(void *data, int64_t first, int64_t count, void *codes);
    void (*prefetch)(void *data, const int64_t *flats, int64_t count); /* optional */
    GDestroyNotify free;
} HandleSource;

/* From this many elements a tensor is large: no whole copy of it is kept on the host unless one is
 * needed. HIPLENS_LARGE_ELEMENTS sets it. */
int64_t handle_large_elements(void);

/* `view` lies inside `storage`, to which the handle takes a reference. */
TensorHandle *handle_new(ShmBuffer *storage, const Tensor *view);

/* The same for a buffer of flat doubles. NULL storage gives NULL. */
TensorHandle *handle_of_doubles(ShmBuffer *storage, const Layout *layout);

/* Takes over `data`. The source writes each code as a uint64_t. */
TensorHandle *handle_of_source(const Format *format, int64_t elements, const HandleSource *source,
                               void *data);

/* The data that handle_of_source took with this source; NULL for any other handle, or for NULL. */
void *handle_source_data(const TensorHandle *tensor, const HandleSource *source);

/* Both take NULL. */
TensorHandle *handle_ref(TensorHandle *tensor);
void handle_unref(TensorHandle *tensor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TensorHandle, handle_unref)

int64_t handle_elements(const TensorHandle *tensor);
const Format *handle_format(const TensorHandle *tensor); /* of its codes */

double handle_at(const TensorHandle *tensor, int64_t flat);

/* The values of up to HANDLE_CHUNK elements. The result is `scratch`, or else points into the
 * storage to save a copy; either way only `count` values may be read from it. */
const double *handle_range(const TensorHandle *tensor, int64_t first, int64_t count,
                           double *scratch);

/* The values of any number of elements, on all cores. */
void handle_read(const TensorHandle *tensor, int64_t first, int64_t count, double *values);

/* A new reference to every value, as flat doubles that must not be changed. */
ShmBuffer *handle_doubles(const TensorHandle *tensor, Error **error);

/* Writes every value to a tensor of the same shape, as tensor_write_all does. */
void handle_write_all(const TensorHandle *tensor, const Tensor *to);

/* The bits of up to HANDLE_CHUNK elements, in the tensor's own format. */
void handle_read_codes(const TensorHandle *tensor, int64_t first, int64_t count, uint64_t *codes);

/* Brings these scattered elements from a GPU in one trip, and keeps them. It may wait for a kernel
 * to end, so it is not for a thread that draws. `tensor` may be NULL. */
void handle_prefetch(const TensorHandle *tensor, const int64_t *flats, int64_t count);

/* How many of this thread's reads have missed. */
int64_t handle_misses(void);

/* Counts a miss for this thread, where another thread or a device did the reading. */
void handle_note_miss(void);

/* Reads a chunk at a time for a loop that visits elements in order. It starts as {.tensor = t}. */
typedef struct {
    const TensorHandle *tensor;
    int64_t first, count;
    const double *values;
    double scratch[HANDLE_CHUNK];
} HandleWindow;

/* Loads the chunk that holds `flat`. */
void handle_window_move(HandleWindow *window, int64_t flat);

static inline double handle_window_at(HandleWindow *window, int64_t flat)
{
    if ((uint64_t)(flat - window->first) >= (uint64_t)window->count)
        handle_window_move(window, flat);
    return window->values[flat - window->first];
}
