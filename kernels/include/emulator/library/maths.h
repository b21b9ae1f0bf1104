/* Device maths. What is not here comes from ROCm's own ocml, which needs the instructions below.
 * The common functions go to the host's C library: that saves compiling them, and LLVM 19 cannot
 * read the ocml of a newer LLVM. */
#pragma once

#include "core.h"

// clang-format off
#define HOST_1(name) \
    extern "C" DEVICE float host_##name##f(float) __asm__(#name "f") __attribute__((const)); \
    extern "C" DEVICE double host_##name(double) __asm__(#name) __attribute__((const)); \
    REPLACE("__ocml_" #name "_f32", float, (float x)) { return host_##name##f(x); } \
    REPLACE("__ocml_" #name "_f64", double, (double x)) { return host_##name(x); }
#define HOST_2(name) \
    extern "C" DEVICE float host_##name##f(float, float) __asm__(#name "f") __attribute__((const)); \
    extern "C" DEVICE double host_##name(double, double) __asm__(#name) __attribute__((const)); \
    REPLACE("__ocml_" #name "_f32", float, (float x, float y)) { return host_##name##f(x, y); } \
    REPLACE("__ocml_" #name "_f64", double, (double x, double y)) { return host_##name(x, y); }

HOST_1(exp) HOST_1(exp2) HOST_1(exp10) HOST_1(expm1) HOST_1(log) HOST_1(log2) HOST_1(log10)
HOST_1(log1p) HOST_1(sin) HOST_1(cos) HOST_1(tan) HOST_1(asin) HOST_1(acos) HOST_1(atan)
HOST_1(sinh) HOST_1(cosh) HOST_1(tanh) HOST_1(asinh) HOST_1(acosh) HOST_1(atanh) HOST_1(erf)
HOST_1(erfc) HOST_1(cbrt) HOST_1(tgamma) HOST_1(j0) HOST_1(j1) HOST_1(y0) HOST_1(y1)
HOST_1(lgamma) HOST_1(logb)
HOST_2(pow) HOST_2(atan2) HOST_2(hypot) HOST_2(fmod) HOST_2(remainder) HOST_2(fdim) HOST_2(nextafter)

typedef Vector<f16, 2> f16x2;
#define HALF(name, value) \
    INLINE f16 half_##name(float x) { return value; } \
    REPLACE("__ocml_" #name "_f16", f16, (f16 x)) { return half_##name(x); } \
    REPLACE("__ocml_" #name "_2f16", f16x2, (f16x2 x)) { return {half_##name(x[0]), half_##name(x[1])}; }
HALF(exp, host_expf(x)) HALF(exp2, host_exp2f(x)) HALF(exp10, host_exp10f(x))
HALF(log, host_logf(x)) HALF(log2, host_log2f(x)) HALF(log10, host_log10f(x))
HALF(sin, host_sinf(x)) HALF(cos, host_cosf(x))
HALF(sqrt, __builtin_sqrtf(x)) HALF(rsqrt, 1 / __builtin_sqrtf(x))
REPLACE("__ocml_fma_f16", f16, (f16 a, f16 b, f16 c)) { return __builtin_elementwise_fma(a, b, c); }
REPLACE("__ocml_fma_2f16", f16x2, (f16x2 a, f16x2 b, f16x2 c)) { return __builtin_elementwise_fma(a, b, c); }

#define PRIVATE __attribute__((address_space(5)))
REPLACE("__ocml_sincos_f32", float, (float x, PRIVATE float *c)) { *c = host_cosf(x); return host_sinf(x); }
REPLACE("__ocml_sincos_f64", double, (double x, PRIVATE double *c)) { *c = host_cos(x); return host_sin(x); }
REPLACE("__ocml_native_sin_f32", float, (float x)) { return host_sinf(x); }
REPLACE("__ocml_native_cos_f32", float, (float x)) { return host_cosf(x); }
REPLACE("__ocml_native_exp_f32", float, (float x)) { return flushed(host_expf(x)); }
REPLACE("__ocml_native_sqrt_f32", float, (float x)) { return __builtin_sqrtf(x); }
REPLACE("__ocml_sqrt_f32", float, (float x)) { return __builtin_sqrtf(x); }
REPLACE("__ocml_sqrt_f64", double, (double x)) { return __builtin_sqrt(x); }
REPLACE("__ocml_rsqrt_f32", float, (float x)) { return 1 / __builtin_sqrtf(x); }
REPLACE("__ocml_rsqrt_f64", double, (double x)) { return 1 / __builtin_sqrt(x); }

constexpr double TURN = 6.283185307179586476925;
// clang-format on

/* `Wide` holds every value of T; `normal` is T's smallest normal number. */
template <class Wide> INLINE bool in_class(Wide x, bool quiet, Wide normal, int classes)
{
    if (x != x)
        return classes >> quiet & 1;
    Wide size = x < 0 ? -x : x;
    int rank = (size > 0) + (size >= normal) + (size == Wide(__builtin_inf()));
    return classes >> (__builtin_signbit(x) ? 5 - rank : 6 + rank) & 1;
}

INLINE double mantissa(double x, int &exponent)
{
    exponent = 0;
    return __builtin_isfinite(x) ? __builtin_frexp(x, &exponent) : x;
}

template <class T> INLINE T fraction(T x, T below_one)
{
    T part = x - __builtin_elementwise_floor(x);
    return part > below_one ? below_one : part;
}

template <class T> INLINE T median(T a, T b, T c)
{
    T low = __builtin_elementwise_min(a, b);
    if (a != a || b != b || c != c)
        return __builtin_elementwise_min(low, c);
    T high = __builtin_elementwise_max(a, b);
    return __builtin_elementwise_max(low, __builtin_elementwise_min(high, c));
}

/* The f32 instructions for roots, reciprocals, powers and logarithms have no subnormals. */
template <class T, class Function> INLINE T transcendental(T x, Function function)
{
    if constexpr (sizeof(T) == 4)
        return flushed(T(function(flushed(x))));
    else
        return function(x);
}

// clang-format off
#define TRANSCENDENTAL(name, T, ...) \
    REPLACE("llvm.amdgcn." name, T, (T operand)) { return transcendental(operand, [](T x) { return __VA_ARGS__; }); }
#define INSTRUCTIONS(suffix, T, Wide, Bits, digits, normal, Exponent, exponent_suffix) \
    TRANSCENDENTAL("rcp." suffix, T, 1 / x) \
    TRANSCENDENTAL("sqrt." suffix, T, __builtin_elementwise_sqrt(x)) \
    TRANSCENDENTAL("rsq." suffix, T, 1 / __builtin_elementwise_sqrt(Wide(x))) \
    TRANSCENDENTAL("exp2." suffix, T, host_exp2f(x)) \
    TRANSCENDENTAL("log." suffix, T, host_log2f(x)) \
    REPLACE("llvm.amdgcn.sin." suffix, T, (T x)) { return host_sin(x * TURN); } \
    REPLACE("llvm.amdgcn.cos." suffix, T, (T x)) { return host_cos(x * TURN); } \
    REPLACE("llvm.amdgcn.fmed3." suffix, T, (T a, T b, T c)) { return median(a, b, c); } \
    REPLACE("llvm.amdgcn.fract." suffix, T, (T x)) { return fraction(x, bits_as<T>(Bits(bits_as<Bits>(T(1)) - 1))); } \
    REPLACE("llvm.amdgcn.frexp.mant." suffix, T, (T x)) { int e; return mantissa(x, e); } \
    REPLACE("llvm.amdgcn.frexp.exp." exponent_suffix "." suffix, Exponent, (T x)) { int e; mantissa(x, e); return e; } \
    REPLACE("llvm.amdgcn.class." suffix, bool, (T x, int classes)) \
    { return in_class<Wide>(x, bits_as<Bits>(x) >> (digits - 2) & 1, normal, classes); } \
    REPLACE("llvm.canonicalize." suffix, T, (T x)) { return x; }

INSTRUCTIONS("f16", f16, float, u16, 11, 0x1p-14f, short, "i16")
INSTRUCTIONS("f32", float, float, u32, 24, 0x1p-126f, int, "i32")
INSTRUCTIONS("f64", double, double, u64, 53, 0x1p-1022, int, "i32")

REPLACE("__ockl_clz_u8", u8, (u8 x)) { return x ? __builtin_clz(x) - 24 : 8; }
REPLACE("__ockl_clz_u16", u16, (u16 x)) { return x ? __builtin_clz(x) - 16 : 16; }
REPLACE("__ockl_clz_u32", u32, (u32 x)) { return x ? __builtin_clz(x) : 32; }
REPLACE("__ockl_clz_u64", u64, (u64 x)) { return x ? __builtin_clzl(x) : 64; }
REPLACE("__ockl_mul_hi_i32", int, (int a, int b)) { return long(a) * b >> 32; }
REPLACE("__ockl_mul_hi_u32", u32, (u32 a, u32 b)) { return u64(a) * b >> 32; }
REPLACE("__ockl_mul24_i32", u32, (u32 a, u32 b)) { return u32(int(a << 8) >> 8) * u32(int(b << 8) >> 8); }
REPLACE("__ockl_mul24_u32", u32, (u32 a, u32 b)) { return (a & 0xffffff) * (b & 0xffffff); }
REPLACE("__ockl_sadd_u32", u32, (u32 a, u32 b, u32 c)) { return (a > b ? a - b : b - a) + c; }
// clang-format on
