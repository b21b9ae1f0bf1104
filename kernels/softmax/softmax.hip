// A block for each row. The row stays in registers, so x is read once and exp is taken once.
#include <hiplens/rows.h>

using namespace hiplens;

template <typename T, int WIDTH, typename A = value_t<T>>
__global__ void __launch_bounds__(512) softmax(const T *x, T *y, Axes rows, Axes columns, index_t n)
{
    const index_t start = rows.offset(blockIdx.x);
    const auto at = [&](index_t column) { return start + column_offset<WIDTH>(columns, column); };
    const auto row = hold_row(n, [&](index_t j) { return load_vector<WIDTH>(x + at(j)); });
    const auto itself = [](A value) { return value; };

    // Subtracting the peak changes nothing in exact arithmetic, and keeps exp from overflowing.
    // fmax may drop a NaN, which still reaches every output through the sum.
    const A peak = row.reduce([](A a, A b) { return fmax(a, b); }, lowest<A>(), itself);
    const auto weights = row.map([=](Vector<A, WIDTH> values, index_t) {
        return values.map([=](A value) { return exp(value - peak); });
    });
    const A scale = 1 / weights.sum(itself);
    weights.each(
        [&](Vector<A, WIDTH> values, index_t j) { store_vector(y + at(j), values * scale); });
}
