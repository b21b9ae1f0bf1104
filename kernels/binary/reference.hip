#include "functions.h"

#include <hiplens/indices.h>

using namespace hiplens;

// Two's complement. The largest 64-bit integers arrive rounded up to a power of two.
__device__ ui64 to_bits(double value, bool is_signed)
{
    if (is_signed)
        return value >= 0x1p63 ? ~0ull >> 1 : ui64(i64(value));
    return value >= 0x1p64 ? ~0ull : ui64(value);
}

__device__ double wrapped(ui64 code, bool is_signed, int bits)
{
    code <<= 64 - bits;
    return is_signed ? double(i64(code) >> (64 - bits)) : double(code >> (64 - bits));
}

template <Function FN> __device__ ui64 on_bits(ui64 a, ui64 b, bool is_signed, unsigned bits)
{
    const bool a_negative = is_signed && i64(a) < 0, b_negative = is_signed && i64(b) < 0;
    const ui64 sign = a_negative ? ~0ull : 0;
    switch (FN) {
    case fn_add:
        return a + b;
    case fn_sub:
        return a - b;
    case fn_mul:
        return a * b;
    case fn_div: {
        if (b == 0)
            return ~0ull;
        const ui64 quotient = (a_negative ? 0 - a : a) / (b_negative ? 0 - b : b);
        return a_negative == b_negative ? quotient : 0 - quotient;
    }
    case fn_and:
        return a & b;
    case fn_or:
        return a | b;
    case fn_shl:
        return b < bits ? a << b : 0;
    case fn_shr:
        return b < bits ? sign ^ ((sign ^ a) >> b) : sign;
    }
    __builtin_unreachable();
}

template <Function FN>
__global__ void binary_reference(const double *a, const double *b, double *c, double *magnitude,
                                 index_t n, bool is_float, bool is_signed, int bits)
{
    const index_t i = thread_index();
    if (i >= n)
        return;
    const double x = a[i], y = b[i];
    if (is_float)
        c[i] = FN == fn_add ? x + y : FN == fn_sub ? x - y : FN == fn_mul ? x * y : x / y;
    else
        c[i] = wrapped(on_bits<FN>(to_bits(x, is_signed), to_bits(y, is_signed), is_signed, bits),
                       is_signed, bits);
    magnitude[i] = fabs(c[i]);
}
