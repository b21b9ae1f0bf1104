// CUDA's reduction over a tile of a block, which HIP lacks.
#pragma once

#include <hip/hip_cooperative_groups.h>

namespace cooperative_groups
{
// clang-format off
template <class T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { __device__ T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct bit_and { __device__ T operator()(T a, T b) const { return a & b; } };
template <class T> struct bit_or { __device__ T operator()(T a, T b) const { return a | b; } };
template <class T> struct bit_xor { __device__ T operator()(T a, T b) const { return a ^ b; } };
// clang-format on

// Every thread of the tile gets the result.
template <unsigned Size, class Parent, class T, class Operation>
__device__ T reduce(const thread_block_tile<Size, Parent> &tile, T value, Operation combine)
{
    for (unsigned distance = Size / 2; distance; distance /= 2) {
        int words[(sizeof(T) + 3) / 4] = {};
        __builtin_memcpy(words, &value, sizeof value);
        for (int &word : words)
            word = tile.shfl_xor(word, distance);
        T other = value;
        __builtin_memcpy(&other, words, sizeof other);
        value = combine(value, other);
    }
    return value;
}
} // namespace cooperative_groups
