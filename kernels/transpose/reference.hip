#include <hiplens/indices.h>

using namespace hiplens;

// `source` has y's extents and the strides of x that go with them.
__global__ void transpose_reference(const double *x, double *y, Axes source, index_t count)
{
    if (thread_index() < count)
        y[thread_index()] = x[source.offset(thread_index())];
}
