// Finding a thread's element, and an element's place in memory, at any rank.
#pragma once

#include <hiplens/formats.h>

namespace hiplens
{

// A tensor may hold more than 2^31 elements.
using index_t = long long;

constexpr int rank_limit = 12;

// This thread's number in a one-dimensional grid.
__device__ inline index_t thread_index()
{
    return index_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

// Some axes of a tensor, fastest first. A config passes them as a list of pairs:
//     [[x.shape[i], x.strides[i]] for i in reverse(axes)]
// The zeros that follow the list's end mark the rank.
struct Axes {
    struct {
        index_t extent, stride;
    } axis[rank_limit];

    // The offset of the element that comes `flat`th in row-major order.
    __device__ index_t offset(index_t flat) const
    {
        index_t total = 0;
        int i = 0;
        // The slowest axis takes what is left, so a single axis costs no division.
#pragma unroll 1
        for (; i + 1 < rank_limit && axis[i + 1].extent != 0; i++) {
            total += flat % axis[i].extent * axis[i].stride;
            flat /= axis[i].extent;
        }
        return total + flat * axis[i].stride;
    }
};

} // namespace hiplens
