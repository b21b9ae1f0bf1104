// A view shows memory to the GEMM core as a matrix. Convolution is a GEMM through other views.
//
//     Element, data          the tensor, to read from
//     row_major              whether neighbours in memory tend to be in a row, or in a column
//     Index                  the unsigned type that numbers its rows and columns
//     row(i), column(j)      whatever can be worked out from one of them alone, to be used often
//     contains(r, c)         whether that element exists; one that does not reads as zero
//     offset(r, c)           where it is
//     element(r, c)          its value
//     has_runs(n)            whether its lines are made of aligned runs of n elements, each
//                            contiguous and wholly present or absent, for one access to move
#pragma once

#include <hiplens/formats.h>

namespace hiplens::gemm
{

// Whether one access can move n elements from here.
template <typename T> __device__ inline bool is_aligned(const T *data, unsigned n)
{
    return reinterpret_cast<ui64>(data) % (n * sizeof(T) < 16 ? n * sizeof(T) : 16) == 0;
}

// An ordinary matrix, `origin` elements into its tensor, with lines that are `leading` apart.
template <typename T, bool RowMajor> struct Matrix {
    using Element = T;
    using Index = unsigned;
    static constexpr bool row_major = RowMajor;

    const T *data;
    Index rows, columns, leading;
    i64 origin = 0;

    __device__ Index row(Index i) const
    {
        return i;
    }
    __device__ Index column(Index j) const
    {
        return j;
    }
    __device__ bool contains(Index i, Index j) const
    {
        return i < rows && j < columns;
    }
    __device__ i64 offset(Index i, Index j) const
    {
        return origin + (RowMajor ? ui64(i) * leading + j : ui64(j) * leading + i);
    }
    __device__ auto element(Index i, Index j) const
    {
        return load_raw(data, offset(i, j));
    }
    __device__ bool has_runs(unsigned n) const
    {
        return (RowMajor ? columns : rows) % n == 0 && leading % n == 0 &&
               is_aligned(data + origin, n);
    }
};

} // namespace hiplens::gemm
