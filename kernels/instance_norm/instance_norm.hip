// A block for each instance, which is a contiguous row of n elements held in registers.
#include <hiplens/rows.h>

using namespace hiplens;

// A `flat` tensor has two axes, and its channels run along the row.
template <typename T, int WIDTH, typename A = value_t<T>>
__global__ void __launch_bounds__(512)
    instance_norm(const T *x, const T *gamma, const T *beta, T *y, index_t n, int channels,
                  bool flat, A eps)
{
    const index_t start = blockIdx.x * n;
    const int channel = blockIdx.x % channels;
    const auto row = hold_row(n, [&](index_t j) { return load_vector<WIDTH>(x + start + j); });

    const A mean = row.mean();
    const A inv_std = 1 / sqrt(row.variance(mean) + eps);
    const A scale = gamma && !flat ? load(gamma, channel) * inv_std : inv_std;
    const A shift = gamma && !flat ? load(beta, channel) : 0;
    row.each([&](Vector<A, WIDTH> values, index_t j) {
        values = (values - mean) * scale + shift;
        if (gamma && flat)
            values = values * load_vector<WIDTH>(gamma + j) + load_vector<WIDTH>(beta + j);
        store_vector(y + start + j, values);
    });
}
