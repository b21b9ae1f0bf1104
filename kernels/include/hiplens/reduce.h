// Combining one value from each thread of a wave or of a block, at either wave size. The order is
// fixed, so a sum has the same bits in every run.
#pragma once

#include <hiplens/formats.h>

namespace hiplens
{

// The type to add up elements of T in: float or double, or a 64-bit integer.
template <typename T>
using sum_t = conditional_t<is_float_v<T> || bits_v<T> == 64, value_t<T>, i64>;

struct Sum {
    template <typename A> __device__ A operator()(A a, A b) const
    {
        return a + b;
    }
};

// Unlike fmax and fmin, these keep a NaN.
struct Max {
    template <typename A> __device__ A operator()(A a, A b) const
    {
        return a > b || a != a ? a : b;
    }
};

struct Min {
    template <typename A> __device__ A operator()(A a, A b) const
    {
        return a < b || a != a ? a : b;
    }
};

// Every lane must call it, and every lane gets the result.
template <typename A, typename Combine> __device__ inline A wave_reduce(A value, Combine combine)
{
#pragma unroll
    for (int distance = 32; distance > 0; distance /= 2)
        if (distance < warpSize)
            value = combine(value, __shfl_xor(value, distance));
    return value;
}

// The same over a one-dimensional block of whole waves.
template <typename A, typename Combine> __device__ inline A block_reduce(A value, Combine combine)
{
    __shared__ A of_wave[1024 / 32];
    value = wave_reduce(value, combine);
    if (blockDim.x == warpSize)
        return value;

    if (threadIdx.x % warpSize == 0)
        of_wave[threadIdx.x / warpSize] = value;
    __syncthreads();
    value = of_wave[0];
#pragma unroll 1
    for (unsigned wave = 1; wave * warpSize < blockDim.x; wave++)
        value = combine(value, of_wave[wave]);
    // The next call writes to of_wave, which a slower wave may still be reading.
    __syncthreads();
    return value;
}

} // namespace hiplens
