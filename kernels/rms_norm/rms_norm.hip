// A block for each row. The row stays in registers, so x is read once for the two passes.
#include <hiplens/rows.h>

using namespace hiplens;

template <typename T, int WIDTH, typename A = value_t<T>>
__global__ void __launch_bounds__(512)
    rms_norm(const T *x, const T *gamma, T *y, Axes rows, Axes columns, index_t n, A eps)
{
    const index_t start = rows.offset(blockIdx.x);
    const auto at = [&](index_t column) { return start + column_offset<WIDTH>(columns, column); };
    const auto row = hold_row(n, [&](index_t j) { return load_vector<WIDTH>(x + at(j)); });

    const A mean_square = row.sum([](A value) { return value * value; }) / A(n);
    const A inv_rms = 1 / sqrt(mean_square + eps);
    row.each([&](Vector<A, WIDTH> values, index_t j) {
        values = values * inv_rms;
        if (gamma)
            values = values * load_vector<WIDTH>(gamma + j);
        store_vector(y + at(j), values);
    });
}
