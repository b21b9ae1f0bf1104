// Block (row, share) reduces its share of a row into y[row, share]. Where there are several shares,
// a second launch of the same kernel reduces them.
#include "functions.h"

#include <hiplens/rows.h>

using namespace hiplens;

template <Function FN, int WIDTH, typename T, typename Out, typename A = sum_t<T>>
__global__ void reduce(const T *x, Out *y, Axes rows, Axes columns, index_t n, index_t divisor)
{
    using Combine = conditional_t<FN == fn_max, Max, conditional_t<FN == fn_min, Min, Sum>>;
    const T *row = x + rows.offset(blockIdx.x);
    const index_t first = (index_t(blockIdx.y) * blockDim.x + threadIdx.x) * WIDTH;
    const index_t step = index_t(gridDim.y) * blockDim.x * WIDTH;

    // Any element serves as the start of a maximum or minimum.
    A result = is_same_v<Combine, Sum> ? 0 : load(row, 0);
    for (index_t j = first; j < n; j += step) {
        const auto values = load_vector<WIDTH>(row + column_offset<WIDTH>(columns, j));
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            result = Combine()(result, A(values.at[i]));
    }
    result = block_reduce(result, Combine());
    if (threadIdx.x == 0)
        store(y, index_t(blockIdx.x) * gridDim.y + blockIdx.y, result / A(divisor));
}
