// For references: a batch of matrix products in double, with the sums of their terms' squares.
//
//     block: [16, 16]
//     grid: [ceil(m / 64) * ceil(n / 64) * batch]
//
// A block takes 64 x 64 elements of a product, and each of its threads 4 x 4. The block copies the
// factors to shared memory, 16 terms at a time, with zeros for those past an edge.
#pragma once

#include <hiplens/indices.h>

namespace hiplens
{

// Element (i, j) sums lhs(matrix, i, p) * rhs(matrix, p, j) over the p below k, in order.
// store(matrix, i, j, sum, squares) is called once for each.
template <typename Lhs, typename Rhs, typename Store>
__device__ void sum_products(index_t m, index_t n, index_t k, Lhs lhs, Rhs rhs, Store store)
{
    constexpr int side = 64, depth = 16, padding = 4;
    __shared__ __attribute__((aligned(16))) double xs[depth][side + padding],
        ys[depth][side + padding];

    const unsigned across = (n + side - 1) / side, down = (m + side - 1) / side;
    const index_t left = blockIdx.x % across * index_t(side);
    const index_t top = blockIdx.x / across % down * index_t(side);
    const index_t matrix = blockIdx.x / across / down;
    const unsigned row = threadIdx.y * 4, column = threadIdx.x * 4;
    // Four threads copy each line, so reads are of whole sectors however a matrix is stored.
    const unsigned thread = threadIdx.y * 16 + threadIdx.x, line = thread / 4;

    double sums[4][4] = {}, squares[4][4] = {};
    for (index_t start = 0; start < k; start += depth) {
        for (int turn = 0; turn < depth; turn += 4) {
            const unsigned p = turn + thread % 4;
            const bool inside = start + p < k;
            xs[p][line] = inside && top + line < m ? lhs(matrix, top + line, start + p) : 0;
            ys[p][line] = inside && left + line < n ? rhs(matrix, start + p, left + line) : 0;
        }
        __syncthreads();
        if (top + row < m && left + column < n) {
#pragma unroll 2
            for (int p = 0; p < depth; p++) {
#pragma unroll
                for (int e = 0; e < 16; e++) {
                    const double x = xs[p][row + e / 4], y = ys[p][column + e % 4];
                    sums[e / 4][e % 4] += x * y;
                    squares[e / 4][e % 4] += (x * x) * (y * y);
                }
            }
        }
        __syncthreads();
    }

    unsigned overflowed = 0;
#pragma unroll
    for (int e = 0; e < 16; e++) {
        const index_t i = top + row + e / 4, j = left + column + e % 4;
        if (i < m && j < n && isfinite(sums[e / 4][e % 4]))
            store(matrix, i, j, sums[e / 4][e % 4], squares[e / 4][e % 4]);
        else if (i < m && j < n)
            overflowed |= 1u << e;
    }

    // Products of f64 inputs may overflow where their sum does not, so those are scaled down.
    for (; overflowed; overflowed &= overflowed - 1) {
        const int e = __ffs(overflowed) - 1;
        const index_t i = top + row + e / 4, j = left + column + e % 4;
        double sum = 0, scaled = 0;
        for (index_t p = 0; p < k && !(isnan(sum) && isnan(scaled)); p++) {
            const double x = lhs(matrix, i, p), y = rhs(matrix, p, j);
            sum += x * y;
            scaled += (x * 0x1p-520) * (y * 0x1p-520);
        }
        const double infinity = __longlong_as_double(0x7ffLL << 52); // hiprtc lacks INFINITY
        store(matrix, i, j, isfinite(scaled) ? ldexp(scaled, 1040) : sum, infinity);
    }
}

} // namespace hiplens
