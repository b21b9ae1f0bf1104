// Each thread takes 16 bytes, which is enough to run at the speed of a copy.
#include "functions.h"

#include <hiplens/indices.h>
#include <hiplens/vectors.h>

using namespace hiplens;

// The exponent is never positive, so it cannot overflow.
template <typename A> __device__ A sigmoid(A x)
{
    const A e = exp(-fabs(x));
    return (x < 0 ? e : A(1)) * (1 / (1 + e));
}

// The comparisons are written so that a NaN takes the branch that keeps it.
template <Function FN, typename A> __device__ A activate(A x, Coefficients<A> c)
{
    switch (FN) {
    case fn_relu:
        return x < 0 ? 0 : x;
    case fn_sigmoid:
        return sigmoid(x);
    case fn_tanh:
        return tanh(x);
    case fn_leaky_relu:
        return c.alpha * x > x ? c.alpha * x : x;
    case fn_elu:
        return x < 0 ? c.alpha * expm1(x) : x;
    case fn_selu:
        return A(selu_scale) * (x < 0 ? A(selu_alpha) * expm1(x) : x);
    case fn_parametric_relu:
        return x < 0 ? c.alpha * x : x;
    case fn_binary_step:
        return x > c.threshold;
    case fn_linear:
        return c.slope * x + c.bias;
    case fn_gelu:
        return x / 2 * (1 + erf(x * A(0.70710678118654752440)));
    case fn_silu:
        return x * sigmoid(x);
    }
    __builtin_unreachable();
}

template <typename T, Function FN, typename A = value_t<T>>
__global__ void activation(const T *x, T *y, index_t n, Coefficients<A> coefficients)
{
    constexpr int width = full_width<T>;
    const auto function = [=](A value) { return activate<FN>(value, coefficients); };
    const index_t first = thread_index() * width;
    if (first + width <= n)
        store_vector(y + first, load_vector<width>(x + first).map(function));
    else
#pragma unroll 1
        for (index_t i = first; i < n; i++)
            store_vector(y + i, load_vector<1>(x + i).map(function));
}
