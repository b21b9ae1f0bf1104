// A block for each row, which stays in registers from the first add to the quantization.
//
// A tensor that the case lacks is a null pointer. Testing for that at run time keeps the number of
// compiled variants small; ADDS only spares the plain norm those tests between its loads.
#include <hiplens/rows.h>
#include <hiplens/sizes.h>

using namespace hiplens;

struct Strides {
    index_t x, x_residual, y, y_residual;
};

template <typename T, typename Out, typename Smooth, typename Scale, int WIDTH, bool ADDS,
          bool QUANTIZES, typename A = value_t<T>>
__global__ void __launch_bounds__(512)
    layernorm2d(const T *x, const T *x_bias, const T *x_residual, const T *gamma, const T *beta,
                const Smooth *sm_scale, Out *y, T *y_residual, Scale *y_scale, T *saved_mean,
                T *saved_inv_std, index_t n, Strides strides, A eps)
{
    using Values = Vector<A, WIDTH>;
    const index_t i = blockIdx.x;

    const auto row = hold_row(HIPLENS_SIZE(n), [=](index_t j) {
        Values v = load_vector<WIDTH>(x + i * strides.x + j);
        if (ADDS && x_bias)
            v = v + load_vector<WIDTH>(x_bias + j);
        if (ADDS && x_residual)
            v = v + load_vector<WIDTH>(x_residual + i * strides.x_residual + j);
        return v;
    });
    if (ADDS && y_residual)
        row.each(
            [=](Values v, index_t j) { store_vector(y_residual + i * strides.y_residual + j, v); });

    const A mean = row.mean();
    const A inv_std = 1 / sqrt(row.variance(mean) + eps);
    if (saved_mean && threadIdx.x == 0) {
        store(saved_mean, i, mean);
        store(saved_inv_std, i, inv_std);
    }

    const auto normalize = [=](Values v, index_t j) {
        Values z =
            (v - mean) * inv_std * load_vector<WIDTH>(gamma + j) + load_vector<WIDTH>(beta + j);
        if (QUANTIZES && sm_scale)
            z = z * load_vector<WIDTH, Smooth, A>(sm_scale + j);
        return z;
    };
    Out *const out = y + i * strides.y;
    if constexpr (QUANTIZES) {
        const auto normalized = row.map(normalize);
        const A peak = normalized.reduce(Max(), A(0), [](A z) { return fabs(z); });
        const A gain = peak == 0 ? 0 : highest<Out>() / peak;
        normalized.each([=](Values z, index_t j) { store_vector(out + j, z * gain); });
        if (threadIdx.x == 0)
            store(y_scale, i, peak / highest<Out>());
    } else {
        row.each([=](Values v, index_t j) { store_vector(out + j, normalize(v, j)); });
    }
}
