#include <hiplens/indices.h>

using namespace hiplens;

// `source` has y's extents and x's strides, which are 0 along the axes that repeat.
__global__ void broadcast_reference(const double *x, double *y, Axes source, index_t count)
{
    if (thread_index() < count)
        y[thread_index()] = x[source.offset(thread_index())];
}
