// HIP's bfloat16 types, for a ROCm older than 5.7. Each operation is done in float and rounded.
#pragma once

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <hiplens/formats/codes.h>

#define HIPLENS_BF16 __host__ __device__ inline

struct __hip_bfloat16_raw {
    unsigned short x;
};

struct alignas(4) __hip_bfloat162_raw {
    unsigned short x, y;
};

struct __hip_bfloat16 {
    unsigned short data;

    __hip_bfloat16() = default;
    HIPLENS_BF16 __hip_bfloat16(__hip_bfloat16_raw raw) : data(raw.x)
    {
    }
    HIPLENS_BF16 __hip_bfloat16(float value) : data(hiplens::detail::Brain::encode(value))
    {
    }

    template <class T, class = typename std::enable_if<!__is_class(T), decltype(float(T()))>::type>
    HIPLENS_BF16 __hip_bfloat16(T value) : __hip_bfloat16(float(value))
    {
    }

    HIPLENS_BF16 operator float() const
    {
        return hiplens::detail::Brain::decode(data);
    }

    HIPLENS_BF16 operator __hip_bfloat16_raw() const
    {
        return {data};
    }
};

struct alignas(4) __hip_bfloat162 {
    __hip_bfloat16 x, y;

    __hip_bfloat162() = default;
    HIPLENS_BF16 __hip_bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) : x(low), y(high)
    {
    }
    HIPLENS_BF16 __hip_bfloat162(__hip_bfloat162_raw raw)
        : x(__hip_bfloat16_raw{raw.x}), y(__hip_bfloat16_raw{raw.y})
    {
    }
};

// clang-format off
#define ONE __hip_bfloat16
#define TWO __hip_bfloat162
HIPLENS_BF16 float __bfloat162float(ONE a) { return a; }
HIPLENS_BF16 ONE __float2bfloat16(float a) { return a; }
HIPLENS_BF16 ONE __double2bfloat16(double a) { return a; }
HIPLENS_BF16 ONE __ushort_as_bfloat16(unsigned short a) { return __hip_bfloat16_raw{a}; }
HIPLENS_BF16 ONE __short_as_bfloat16(short a) { return __ushort_as_bfloat16(a); }
HIPLENS_BF16 unsigned short __bfloat16_as_ushort(ONE a) { return a.data; }
HIPLENS_BF16 short __bfloat16_as_short(ONE a) { return a.data; }
HIPLENS_BF16 float2 __bfloat1622float2(TWO a) { return float2(a.x, a.y); }
HIPLENS_BF16 TWO __float22bfloat162_rn(float2 a) { return {float(a.x), float(a.y)}; }
HIPLENS_BF16 TWO __bfloat162bfloat162(ONE a) { return {a, a}; }
HIPLENS_BF16 TWO __halves2bfloat162(ONE a, ONE b) { return {a, b}; }
HIPLENS_BF16 ONE __low2bfloat16(TWO a) { return a.x; }
HIPLENS_BF16 ONE __high2bfloat16(TWO a) { return a.y; }
HIPLENS_BF16 float __low2float(TWO a) { return a.x; }
HIPLENS_BF16 float __high2float(TWO a) { return a.y; }
HIPLENS_BF16 TWO __low2bfloat162(TWO a) { return {a.x, a.x}; }
HIPLENS_BF16 TWO __high2bfloat162(TWO a) { return {a.y, a.y}; }
HIPLENS_BF16 TWO __lows2bfloat162(TWO a, TWO b) { return {a.x, b.x}; }
HIPLENS_BF16 TWO __highs2bfloat162(TWO a, TWO b) { return {a.y, b.y}; }
HIPLENS_BF16 TWO __lowhigh2highlow(TWO a) { return {a.y, a.x}; }
HIPLENS_BF16 bool __hisnan(ONE a) { return (a.data & 0x7fff) > 0x7f80; }
HIPLENS_BF16 int __hisinf(ONE a) { return (a.data & 0x7fff) == 0x7f80; }
HIPLENS_BF16 ONE operator-(ONE a) { return -float(a); }
HIPLENS_BF16 ONE __hfma(ONE a, ONE b, ONE c) { return __builtin_fmaf(a, b, c); }
HIPLENS_BF16 TWO __hfma2(TWO a, TWO b, TWO c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }

#define UNARY(one, two, result) \
    __device__ inline ONE one(ONE number) { float a = number; return result; } \
    __device__ inline TWO two(TWO a) { return {one(a.x), one(a.y)}; }
#define BINARY(one, two, result) \
    HIPLENS_BF16 ONE one(ONE left, ONE right) { float a = left, b = right; return result; } \
    HIPLENS_BF16 TWO two(TWO a, TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define ARITHMETIC(one, two, op) \
    BINARY(one, two, a op b) \
    HIPLENS_BF16 ONE operator op(ONE a, ONE b) { return one(a, b); } \
    HIPLENS_BF16 TWO operator op(TWO a, TWO b) { return two(a, b); } \
    HIPLENS_BF16 ONE &operator op##=(ONE &a, ONE b) { return a = one(a, b); } \
    HIPLENS_BF16 TWO &operator op##=(TWO &a, TWO b) { return a = two(a, b); }
#define COMPARISON(name, op) \
    HIPLENS_BF16 bool name(ONE a, ONE b) { return float(a) op float(b); } \
    HIPLENS_BF16 bool operator op(ONE a, ONE b) { return name(a, b); }

ARITHMETIC(__hadd, __hadd2, +) ARITHMETIC(__hsub, __hsub2, -)
ARITHMETIC(__hmul, __hmul2, *) ARITHMETIC(__hdiv, __h2div, /)
BINARY(__hmax, __hmax2, __builtin_fmaxf(a, b)) BINARY(__hmin, __hmin2, __builtin_fminf(a, b))
COMPARISON(__heq, ==) COMPARISON(__hne, !=) COMPARISON(__hlt, <)
COMPARISON(__hle, <=) COMPARISON(__hgt, >) COMPARISON(__hge, >=)
UNARY(__hneg, __hneg2, -a) UNARY(__habs, __habs2, fabsf(a)) UNARY(hrcp, h2rcp, 1 / a)
UNARY(hceil, h2ceil, ceilf(a)) UNARY(hfloor, h2floor, floorf(a)) UNARY(hrint, h2rint, rintf(a))
UNARY(htrunc, h2trunc, truncf(a)) UNARY(hsqrt, h2sqrt, sqrtf(a)) UNARY(hrsqrt, h2rsqrt, rsqrtf(a))
UNARY(hexp, h2exp, expf(a)) UNARY(hexp2, h2exp2, exp2f(a)) UNARY(hexp10, h2exp10, exp10f(a))
UNARY(hlog, h2log, logf(a)) UNARY(hlog2, h2log2, log2f(a)) UNARY(hlog10, h2log10, log10f(a))
UNARY(hsin, h2sin, sinf(a)) UNARY(hcos, h2cos, cosf(a))
// clang-format on

#undef ONE
#undef TWO
#undef UNARY
#undef BINARY
#undef ARITHMETIC
#undef COMPARISON
#undef HIPLENS_BF16
