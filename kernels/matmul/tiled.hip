// Step 2: a block copies a square of a and one of b to shared memory, where each value serves 16
// threads. That is a sixteenth of the naive kernel's global loads; every product still costs two
// from shared memory.
#include "matmul.h"

constexpr int tile = 16;

template <typename A, typename B, typename C, typename Sum = value_t<A>>
__global__ void matmul_tiled(const A *a, const B *b, C *c, int m, int n, int k, Strides a_strides,
                             Strides b_strides, Strides c_strides, Sum alpha, Sum beta)
{
    m = HIPLENS_SIZE(m), n = HIPLENS_SIZE(n), k = HIPLENS_SIZE(k);
    __shared__ Sum a_tile[tile][tile], b_tile[tile][tile];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x, matrix = blockIdx.z;

    // A thread outside c cannot return early: it has values to copy and barriers to reach.
    Sum sum = 0;
    for (int first = 0; first < k; first += tile) {
        const bool in_a = row < m && first + x < k, in_b = first + y < k && column < n;
        a_tile[y][x] = in_a ? load(a, a_strides.at(matrix, row, first + x)) : 0;
        b_tile[y][x] = in_b ? load(b, b_strides.at(matrix, first + y, column)) : 0;
        __syncthreads();
        for (int p = 0; p < tile; p++)
            sum += a_tile[y][p] * b_tile[p][x];
        // No thread may overwrite the squares while another still reads them.
        __syncthreads();
    }

    if (row < m && column < n) {
        const i64 at = c_strides.at(matrix, row, column);
        store(c, at, blend(alpha, sum, beta, c, at));
    }
}
