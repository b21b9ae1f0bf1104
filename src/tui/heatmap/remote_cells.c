#include "tui/heatmap/remote_cells.h"

#include "device/channel_protocol.h"
#include "device/remote_tensor.h"

/* Leaves out the axes of one index, and returns the flat index of the first element. */
static int64_t describe(const CellBox *box, ReduceQuery *query)
{
    Layout packed = layout_packed(box->layout);
    query->count = 1;
    for (int axis = 0; axis < packed.rank; axis++) {
        int64_t at = query->rank, extent = box->high[axis] - box->low[axis];
        query->extents[at] = extent;
        query->strides[at] = packed.strides[axis];
        query->shifts[at] = box->shifts[axis];
        query->steps[at] = box->steps[axis];
        query->count *= extent;
        query->rank += extent > 1;
    }
    return layout_flat(&packed, box->low);
}

bool remote_cells_reduce(const TensorHandle *tensor, const CellBox *box, float *values)
{
    size_t count = box->cells;
    if (remote_tensor_is_in_parts(tensor) || count * sizeof *values > CHANNEL_WINDOW)
        return false;
    RemoteStore *store = remote_tensor_store(tensor);
    g_autoptr(GRecMutexLocker) held = remote_store_hold(store);
    ReduceQuery argument = {.coding = format_coding(handle_format(tensor))};
    RemoteSpan span;
    if (!remote_tensor_span(tensor, describe(box, &argument), &span))
        return false;
    argument.from = span.codes;
    g_autofree uint32_t *keys = g_new(uint32_t, count);
    Query query = {.kind = QUERY_REDUCE,
                   .items = argument.count,
                   QUERY_ARGUMENT(argument),
                   .answer = keys,
                   .size = count * sizeof *keys};
    if (!remote_store_query(store, &query, NULL))
        return false;
    for (size_t i = 0; i < count; i++)
        values[i] = float_of_bits(keys[i] >> 1 | keys[i] << 31);
    return true;
}
