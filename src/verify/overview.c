#include "verify/overview.h"

#include "device/remote_tensor.h"

static bool add_remote(const TensorHandle *tensor, double limit, Overview *sum)
{
    RemoteStore *store = remote_tensor_store(tensor);
    g_autoptr(GRecMutexLocker) held = remote_store_hold(store);
    g_autofree Overview *parts = g_new(Overview, QUERY_BLOCKS);
    RemoteSpan span;
    for (int64_t first = 0; first < handle_elements(tensor); first += span.count) {
        if (!remote_tensor_span(tensor, first, &span))
            return false;
        g_assert(span.codes.width == sizeof(double));
        OverviewQuery argument = {
            .address = span.codes.address, .first = first, .count = span.count, .limit = limit};
        int64_t blocks = remote_store_blocks(span.count);
        Query query = {.kind = QUERY_OVERVIEW,
                       .items = span.count,
                       QUERY_ARGUMENT(argument),
                       .answer = parts,
                       .size = blocks * sizeof *parts};
        if (!remote_store_query(store, &query, NULL))
            return false;
        for (int64_t i = 0; i < blocks; i++)
            overview_add(sum, &parts[i]);
    }
    return true;
}

Overview overview_of(const TensorHandle *tensor, double limit)
{
    Overview sum = overview_empty();
    if (remote_tensor_store(tensor)) {
        if (!add_remote(tensor, limit, &sum))
            handle_note_miss();
        return sum;
    }
    int64_t elements = handle_elements(tensor);
#pragma omp parallel if (elements > 1 << 18)
    {
        Overview own = overview_empty();
#pragma omp for schedule(static) nowait
        for (int64_t first = 0; first < elements; first += HANDLE_CHUNK) {
            double scratch[HANDLE_CHUNK];
            int64_t count = MIN(HANDLE_CHUNK, elements - first);
            const double *values = handle_range(tensor, first, count, scratch);
            for (int64_t i = 0; i < count; i++)
                overview_note(&own, first + i, values[i], limit);
        }
#pragma omp critical
        overview_add(&sum, &own);
    }
    return sum;
}
