#include "tensor/tensor.h"

enum {
    /* Elements converted at a time: their codes stay in the nearest cache, and a batch of a packed
     * format ends on a byte. */
    BATCH = 1024,
    PARALLEL_ELEMENTS = 1 << 16,
};

/* Walks a range of flat indices as runs along the last axis. */
typedef struct {
    Layout layout;
    int64_t index[RANK_LIMIT];
    int64_t left;
    int64_t done; /* the elements before this run */
    int64_t offset;
    int64_t stride;
    int64_t count;
} Runs;

static Runs runs_of(const Layout *layout, int64_t first, int64_t count)
{
    Runs runs = {.layout = layout_merged(layout), .left = count};
    runs.stride = runs.layout.strides[runs.layout.rank - 1];
    layout_index(&runs.layout, first, runs.index);
    return runs;
}

static bool runs_next(Runs *runs)
{
    if (runs->left <= 0)
        return false;
    int last = runs->layout.rank - 1;
    runs->done += runs->count;
    runs->count = MIN(runs->left, runs->layout.shape[last] - runs->index[last]);
    runs->left -= runs->count;
    runs->offset = 0;
    for (int axis = 0; axis <= last; axis++)
        runs->offset += runs->index[axis] * runs->layout.strides[axis];
    runs->index[last] += runs->count - 1;
    layout_advance(&runs->layout, runs->index);
    return true;
}

void tensor_read_codes(const Tensor *tensor, int64_t first, int64_t count, uint64_t *codes)
{
    for (Runs runs = runs_of(&tensor->layout, first, count); runs_next(&runs);)
        format_load_many(tensor->format, tensor->data, runs.offset, runs.stride, runs.count,
                         codes + runs.done);
}

static void write_codes(const Tensor *tensor, int64_t first, int64_t count, const uint64_t *codes)
{
    for (Runs runs = runs_of(&tensor->layout, first, count); runs_next(&runs);)
        format_store_many(tensor->format, tensor->data, runs.offset, runs.stride, runs.count,
                          codes + runs.done);
}

void tensor_read(const Tensor *tensor, int64_t first, int64_t count, double *values)
{
    uint64_t codes[BATCH];
    for (int64_t done = 0; done < count; done += BATCH) {
        int64_t batch = MIN(BATCH, count - done);
        tensor_read_codes(tensor, first + done, batch, codes);
        format_decode_many(tensor->format, codes, batch, values + done);
    }
}

void tensor_read_all(const Tensor *tensor, double *values)
{
    int64_t elements = layout_elements(&tensor->layout);
#pragma omp parallel for if (elements >= PARALLEL_ELEMENTS)
    for (int64_t first = 0; first < elements; first += BATCH)
        tensor_read(tensor, first, MIN(BATCH, elements - first), values + first);
}

bool tensor_writes_in_parallel(const Tensor *tensor)
{
    const Layout *layout = &tensor->layout;
    if (layout_elements(layout) < PARALLEL_ELEMENTS)
        return false;
    return tensor->format->bits < 8 ? layout_is_packed(layout) : !layout_overlaps(layout);
}

void tensor_write(const Tensor *tensor, int64_t first, int64_t count, const double *values)
{
    uint64_t codes[BATCH];
    for (int64_t done = 0; done < count; done += BATCH) {
        int64_t batch = MIN(BATCH, count - done);
        format_encode_many(tensor->format, values + done, batch, codes);
        write_codes(tensor, first + done, batch, codes);
    }
}

void tensor_write_all(const Tensor *tensor, const double *values)
{
    int64_t elements = layout_elements(&tensor->layout);
#pragma omp parallel for if (tensor_writes_in_parallel(tensor))
    for (int64_t first = 0; first < elements; first += BATCH)
        tensor_write(tensor, first, MIN(BATCH, elements - first), values + first);
}

void tensor_fill(const Tensor *tensor, uint64_t code)
{
    uint64_t codes[BATCH];
    for (int i = 0; i < BATCH; i++)
        codes[i] = code;
    int64_t elements = layout_elements(&tensor->layout);
#pragma omp parallel for if (tensor_writes_in_parallel(tensor))
    for (int64_t first = 0; first < elements; first += BATCH)
        write_codes(tensor, first, MIN(BATCH, elements - first), codes);
}
