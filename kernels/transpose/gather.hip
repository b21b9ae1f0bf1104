// A thread for each element of y. Writes are coalesced; reads are only if the last axis stays last.
#include <hiplens/indices.h>

using namespace hiplens;

// `source` has y's extents and the strides of x that go with them.
template <typename T> __global__ void transpose_gather(const T *x, T *y, Axes source, index_t count)
{
    if (thread_index() < count)
        store_raw(y, thread_index(), load_raw(x, source.offset(thread_index())));
}
