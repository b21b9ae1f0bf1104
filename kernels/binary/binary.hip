// Each thread takes 16 bytes of each tensor, which is enough to run at the speed of a copy.
#include "functions.h"

#include <hiplens/indices.h>
#include <hiplens/vectors.h>

using namespace hiplens;

template <Function FN, typename A> __device__ A on_floats(A a, A b)
{
    return FN == fn_add ? a + b : FN == fn_sub ? a - b : FN == fn_mul ? a * b : a / b;
}

// C++ leaves signed overflow, division by zero and long shifts undefined, so each has its own case.
template <Function FN, typename T> __device__ T on_integers(T a, T b)
{
    constexpr unsigned bits = bits_v<T>;
    constexpr bool is_signed = T(-1) < T(0);
    switch (FN) {
    case fn_add:
        return ui64(a) + ui64(b);
    case fn_sub:
        return ui64(a) - ui64(b);
    case fn_mul:
        return ui64(a) * ui64(b);
    case fn_div:
        return b == 0 ? T(-1) : is_signed && b == T(-1) ? T(0 - ui64(a)) : T(a / b);
    case fn_and:
        return a & b;
    case fn_or:
        return a | b;
    case fn_shl:
        return ui64(b) < bits ? ui64(a) << b : 0;
    case fn_shr:
        return ui64(b) < bits ? T(a >> b) : is_signed ? T(a >> (bits - 1)) : T(0);
    }
    __builtin_unreachable();
}

template <Function FN, int WIDTH, typename T> __device__ void combine(const T *a, const T *b, T *c)
{
    using A = value_t<T>;
    const auto function = [](A left, A right) -> A {
        if constexpr (is_float_v<T>)
            return on_floats<FN>(left, right);
        else
            return on_integers<FN>(T(left), T(right));
    };
    store_vector(c, load_vector<WIDTH>(a).map(function, load_vector<WIDTH>(b)));
}

template <typename T, Function FN> __global__ void binary(const T *a, const T *b, T *c, index_t n)
{
    constexpr int width = full_width<T>;
    const index_t first = thread_index() * width;
    if (first + width <= n)
        combine<FN, width>(a + first, b + first, c + first);
    else
#pragma unroll 1
        for (index_t i = first; i < n; i++)
            combine<FN, 1>(a + i, b + i, c + i);
}
