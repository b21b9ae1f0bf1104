// A thread for each WIDTH elements of y, so writes are coalesced and the cache serves the repeats.
// `source` has y's extents and x's strides, which are 0 along the axes that repeat.
#include <hiplens/indices.h>
#include <hiplens/vectors.h>

using namespace hiplens;

template <typename T, int WIDTH>
__global__ void broadcast(const T *x, T *y, Axes source, index_t count)
{
    const index_t to = thread_index() * WIDTH;
    if (to >= count)
        return;
    const index_t from = source.offset(to);
    if constexpr (WIDTH == 1)
        store_raw(y, to, load_raw(x, from));
    else
        store_vector(y + to, load_vector<WIDTH>(x + from));
}
