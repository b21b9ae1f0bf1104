// Step 1: a thread for each element of c. Every product costs two loads from global memory, which
// leaves the arithmetic units nearly idle.
#include "matmul.h"

template <typename A, typename B, typename C, typename Sum = value_t<A>>
__global__ void matmul_naive(const A *a, const B *b, C *c, int m, int n, int k, Strides a_strides,
                             Strides b_strides, Strides c_strides, Sum alpha, Sum beta)
{
    // Neighbouring threads take neighbouring columns, so their accesses to b and c coalesce.
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    const int matrix = blockIdx.z;
    if (row >= HIPLENS_SIZE(m) || column >= HIPLENS_SIZE(n))
        return;

    Sum sum = 0;
    for (int p = 0; p < HIPLENS_SIZE(k); p++)
        sum += load(a, a_strides.at(matrix, row, p)) * load(b, b_strides.at(matrix, p, column));

    const i64 at = c_strides.at(matrix, row, column);
    store(c, at, blend(alpha, sum, beta, c, at));
}
