// Right but unusual kernels, and small faults, chosen at run time so that one compile serves all.
// A thread takes a whole row or sum. `gain` scales each result before its last rounding.
#include <hiplens/formats.h>

using namespace hiplens;

struct Options {
    int style, fault;
    float gain;
};

enum Fault {
    NONE,
    DROPPED_TERM,
    WRONG_COUNT,
    WRONG_CONSTANT,
    ONE_ELEMENT,
};

template <typename T> __device__ float narrow(float x)
{
    return value(convert<T>(x));
}

template <typename T> __device__ void put(T *y, int at, float result, Options options)
{
    store(y, at, result * options.gain * (options.fault == ONE_ELEMENT && at == 5 ? 1.08f : 1));
}

// Styles: 0 plain, 1 the result before gamma is rounded, 2 the statistics are too, 3 Welford,
// 4 Kahan, 5 the reciprocal of n is rounded, 6 the sum is kept in f16.
template <typename T>
__global__ void norm(const T *x, const T *gamma, const T *beta, T *y, int n, bool centred,
                     float eps, Options options)
{
    const int start = blockIdx.x * n, style = options.style;
    const int summed = options.fault == DROPPED_TERM ? n - 1 : n;
    const float share = style == 5 ? narrow<T>(1.0f / n) : 1.0f / n;
    float mean = 0, squares = 0, lost = 0;
    for (int j = 0; j < n && centred && style != 3; j++)
        mean += load(x, start + j);
    mean = style == 2 ? narrow<T>(mean / n) : mean * share;
    for (int j = 0; j < summed; j++) {
        const float d = load(x, start + j) - mean;
        if (style == 3 && centred) {
            mean += d / (j + 1);
            squares += d * (load(x, start + j) - mean);
        } else if (style == 4) {
            const float term = d * d - lost, next = squares + term;
            lost = (next - squares) - term;
            squares = next;
        } else {
            squares = style == 6 ? narrow<f16>(squares + d * d) : squares + d * d;
        }
    }
    const float variance = options.fault == WRONG_COUNT ? squares / (n - 1) : squares * share;
    float scale = rsqrtf(variance + (options.fault == WRONG_CONSTANT ? 0.1f : eps));
    scale = style == 2 ? narrow<T>(scale) : scale;
    for (int j = 0; j < n; j++) {
        float z = (load(x, start + j) - mean) * scale;
        z = style == 1 || style == 2 ? narrow<T>(z) : z;
        z *= gamma ? load(gamma, j) : 1;
        put(y, start + j, z + (beta ? load(beta, j) : 0), options);
    }
}

// Styles: 0 plain, 1 each exp is rounded, 2 and the reciprocal of the sum, 3 the argument is
// rounded, 4 online, with fast maths.
template <typename T> __global__ void softmax(const T *x, T *y, int n, Options options)
{
    const int start = blockIdx.x * n, style = options.style;
    float peak = -INFINITY, sum = 0;
    const auto weight = [&](int j) {
        const float d = load(x, start + j) - peak;
        if (options.fault == WRONG_CONSTANT)
            return exp2f(d * 1.43f);
        const float e = style == 4 ? __expf(d) : expf(style == 3 ? narrow<T>(d) : d);
        return style == 1 || style == 2 ? narrow<T>(e) : e;
    };
    for (int j = 0; j < n; j++) {
        const float before = peak;
        peak = fmaxf(peak, load(x, start + j));
        sum = sum * __expf(before - peak) + weight(j);
    }
    if (style != 4) {
        sum = 0;
        for (int j = options.fault == DROPPED_TERM; j < n; j++)
            sum += weight(j);
    }
    for (int j = 0; j < n; j++)
        put(y, start + j, weight(j) * (style == 2 ? narrow<T>(1 / sum) : 1 / sum), options);
}

// Styles: 0 plain, 1 each product is rounded, 2 two halves are rounded and added, 3 backwards,
// 4 the sum is kept in f16, 5 the inputs are rounded to bf16.
template <typename T>
__global__ void product(const T *a, const T *b, T *c, int n, int k, Options options)
{
    const int row = blockIdx.x, column = threadIdx.x, style = options.style;
    float sums[2] = {};
    for (int i = 0; i < k; i++) {
        const int p = style == 3 ? k - 1 - i : i;
        const float x = load(a, row * k + p), y = load(b, p * n + column);
        float term = style == 5 ? narrow<bf16>(x) * narrow<bf16>(y) : x * y;
        term = style == 1 ? narrow<T>(term) : term;
        float &sum = sums[style == 2 && p >= k / 2];
        sum += options.fault == DROPPED_TERM && p == k / 3 ? 0 : term;
        sum = style == 4 ? narrow<f16>(sum) : sum;
    }
    put(c, row * n + column, style == 2 ? narrow<T>(sums[0]) + narrow<T>(sums[1]) : sums[0],
        options);
}

// Styles: 0 plain, 1 the sum and the reciprocal of n are rounded.
template <typename T> __global__ void mean(const T *x, T *y, int n, Options options)
{
    float sum = 0;
    for (int j = options.fault == DROPPED_TERM; j < n; j++)
        sum += load(x, blockIdx.x * n + j);
    put(y, blockIdx.x, options.style ? narrow<T>(sum) * narrow<T>(1.0f / n) : sum / n, options);
}

// Styles: 0 plain, 1 every step is rounded. The functions are silu, gelu, elu, leaky_relu, tanh.
// SwiGLU as PyTorch's two steps compute it, with the activation rounded in between.
template <typename T> __global__ void gate(const T *x, T *y, Options options)
{
    const int at = 2 * blockIdx.x * blockDim.x + threadIdx.x;
    const float v = load(x, at), silu = narrow<T>(v / (1 + expf(-v)));
    put(y, blockIdx.x * blockDim.x + threadIdx.x, silu * load(x, at + blockDim.x), options);
}

template <typename T> __global__ void activate(const T *x, T *y, int fn, Options options)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const auto step = [&](float v) { return options.style ? narrow<T>(v) : v; };
    const float v = load(x, i), one = options.fault == WRONG_CONSTANT ? 1.02f : 1;
    const float results[] = {
        v * step(1 / step(1 + step(__expf(-one * v)))),
        0.5f * v * step(1 + step(erff(step(v * step(one * 0.70710678f))))),
        v > 0 ? v : step(expf(one * v)) - 1,
        v > 0 ? v : v * step(one * 0.1f),
        1 - __fdividef(2, __expf(2 * one * v) + 1),
    };
    put(y, i, results[fn], options);
}
