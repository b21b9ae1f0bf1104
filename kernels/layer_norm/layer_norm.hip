// A block for each row. The row stays in registers, so x is read once for the three passes.
#include <hiplens/rows.h>

using namespace hiplens;

template <typename T, int WIDTH, typename A = value_t<T>>
__global__ void __launch_bounds__(512) layer_norm(const T *x, const T *gamma, const T *beta, T *y,
                                                  Axes rows, Axes columns, index_t n, A eps)
{
    const index_t start = rows.offset(blockIdx.x);
    const auto at = [&](index_t column) { return start + column_offset<WIDTH>(columns, column); };
    const auto row = hold_row(n, [&](index_t j) { return load_vector<WIDTH>(x + at(j)); });

    const A mean = row.mean();
    const A inv_std = 1 / sqrt(row.variance(mean) + eps);
    row.each([&](Vector<A, WIDTH> values, index_t j) {
        values = (values - mean) * inv_std;
        if (gamma)
            values = values * load_vector<WIDTH>(gamma + j) + load_vector<WIDTH>(beta + j);
        store_vector(y + at(j), values);
    });
}
