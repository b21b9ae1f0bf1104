#include "functions.h"

#include <hiplens/indices.h>

using namespace hiplens;

__device__ double value_of(int fn, double x)
{
    switch (fn) {
    case fn_silu:
        return x / (1 + exp(-x));
    case fn_gelu:
        return x / 2 * erfc(-x / sqrt(2.0));
    case fn_gelu_tanh:
        return x / (1 + exp(-2 * root_2_over_pi * (x + 0.044715 * x * x * x)));
    case fn_relu:
        return x <= 0 ? 0 : x;
    default:
        return 1 / (1 + exp(-x));
    }
}

// What the usual way of writing each function can lose, beyond a few roundings of its result y:
// 1 + erf and 1 + tanh cancel, and a fast exp rounds its argument first.
__device__ double loss_of(int fn, double x, double y)
{
    if (!(x < 0) || y == 0)
        return 0;
    return fn == fn_gelu || fn == fn_gelu_tanh ? -x / 2 : fabs(x * y) / 4;
}

__global__ void gated_activation_reference(const double *x, double *y, double *magnitude,
                                           index_t tokens, index_t n, int fn, bool interleaved,
                                           double least_normal)
{
    const index_t i = thread_index();
    if (i >= tokens * n)
        return;
    const double *row = x + i / n * 2 * n;
    const double gate = interleaved ? row[i % n * 2] : row[i % n];
    const double up = interleaved ? row[i % n * 2 + 1] : row[n + i % n];
    const double activated = value_of(fn, gate);
    // Near 0, silu and gelu give gate / 2. That underflows for the least subnormal, though its
    // product with up may not.
    const bool underflows = activated == 0 && fabs(gate) < 1 && fn != fn_relu;
    y[i] = underflows ? gate * up / 2 : activated * up;
    // A kernel may round `activated` to the tensor's type, where a subnormal's error stops
    // shrinking.
    const double size = activated == 0 ? 0 : fmax(fabs(activated), least_normal);
    magnitude[i] = (size + loss_of(fn, gate, activated)) * fabs(up);
}
