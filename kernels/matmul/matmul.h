// What matmul's kernels share. From naive to fast, they are naive.hip, tiled.hip and pipelined.hip.
#pragma once

#include <hiplens/formats.h>
#include <hiplens/sizes.h>

using namespace hiplens;

// The strides of a batch of matrices, in elements. Those of a transposed matrix are swapped.
struct Strides {
    i64 matrix, row, column;

    __device__ i64 at(i64 which, i64 i, i64 j) const
    {
        return which * matrix + i * row + j * column;
    }
};

// alpha sum + beta c[at]. With beta 0, c may hold anything, and even 0 times NaN is NaN.
template <typename Sum, typename C>
__device__ inline Sum blend(Sum alpha, Sum sum, Sum beta, const C *c, i64 at)
{
    return beta == 0 ? alpha * sum : alpha * sum + beta * Sum(load(c, at));
}
