// What device code takes from PyTorch's headers: the narrow number types, with PyTorch's rounding,
// overflow and result types, and a few macros and traits. Anything else of PyTorch's is undeclared,
// so that code which needs it fails to compile.
#pragma once

// PyTorch's headers bring these, and files rely on that.
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <cuda.h>
#include <cuda_fp16.h>
#include <hiplens/formats/codes.h>
#ifndef __HIP__
#include <cuda_bf16.h>
#endif

#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_HOST __host__
#define C10_ALWAYS_INLINE __attribute__((always_inline)) inline
#define C10_NOINLINE __attribute__((noinline))
#define C10_RESTRICT __restrict
#define C10_UNUSED __attribute__((unused))
#define C10_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 1))
#define C10_UNLIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 0))
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)
#ifdef __GFX9__
#define C10_WARP_SIZE 64
#else
#define C10_WARP_SIZE 32
#endif

namespace hiplens::detail
{
// Past the greatest value, PyTorch's fp8 types give infinity or NaN. They do not saturate.
template <int E, int M, bool Ocp> struct TorchFloat8 : Float8<E, M, Ocp> {
    static HIPLENS_FUNCTION unsigned encode(float number)
    {
        return Float8<E, M, Ocp>::encode_or_overflow(number);
    }
};
} // namespace hiplens::detail

// clang-format off
// With an integer or its own type, a result is rounded; with float or double it is not.
#define HIPLENS_TORCH_OPERATOR(T, op) \
    HIPLENS_FUNCTION T operator op(const T &a, const T &b) { return float(a) op float(b); } \
    HIPLENS_FUNCTION float operator op(T a, float b) { return float(a) op b; } \
    HIPLENS_FUNCTION float operator op(float a, T b) { return a op float(b); } \
    HIPLENS_FUNCTION double operator op(T a, double b) { return double(float(a)) op b; } \
    HIPLENS_FUNCTION double operator op(double a, T b) { return a op double(float(b)); } \
    HIPLENS_FUNCTION T operator op(T a, int b) { return a op T(float(b)); } \
    HIPLENS_FUNCTION T operator op(int a, T b) { return T(float(a)) op b; } \
    HIPLENS_FUNCTION T operator op(T a, int64_t b) { return a op T(float(b)); } \
    HIPLENS_FUNCTION T operator op(int64_t a, T b) { return T(float(a)) op b; } \
    HIPLENS_FUNCTION T &operator op##=(T &a, const T &b) { return a = a op b; } \
    HIPLENS_FUNCTION float &operator op##=(float &a, const T &b) { return a op##= float(b); }

#define HIPLENS_TORCH_TYPE(T, Code, more, ...) \
    struct alignas(sizeof(Code)) T { \
        Code x; \
        struct from_bits_t {}; \
        static constexpr __host__ __device__ from_bits_t from_bits() { return {}; } \
        T() = default; \
        constexpr __host__ __device__ T(Code bits, from_bits_t) : x(bits) {} \
        HIPLENS_FUNCTION T(float number) : x(hiplens::detail::__VA_ARGS__::encode(number)) {} \
        HIPLENS_FUNCTION operator float() const { return hiplens::detail::__VA_ARGS__::decode(x); } \
        more \
    }; \
    HIPLENS_FUNCTION T operator-(const T &a) { return -float(a); } \
    HIPLENS_TORCH_OPERATOR(T, +) HIPLENS_TORCH_OPERATOR(T, -) \
    HIPLENS_TORCH_OPERATOR(T, *) HIPLENS_TORCH_OPERATOR(T, /)

#define HIPLENS_TORCH_ISNAN HIPLENS_FUNCTION bool isnan() const { return float(*this) != float(*this); }
#define HIPLENS_TORCH_HALF \
    HIPLENS_FUNCTION Half(const __half &number) : x(__half_raw(number).x) {} \
    HIPLENS_FUNCTION operator __half() const { __half_raw raw; raw.x = x; return raw; }
#ifdef __HIP__
#define HIPLENS_TORCH_BFLOAT
#else
#define HIPLENS_TORCH_BFLOAT \
    HIPLENS_FUNCTION BFloat16(const __nv_bfloat16 &number) : x(__nv_bfloat16_raw(number).x) {} \
    explicit HIPLENS_FUNCTION operator __nv_bfloat16() const { return __nv_bfloat16_raw{x}; }
#endif

// The codes are those of the least normal value, the greatest, and so on; 0 where there is none.
#define HIPLENS_TORCH_LIMITS(T, mantissa, least, most, step, infinite, nan) \
    template <> class numeric_limits<c10::T> { \
        static constexpr __host__ __device__ c10::T of(unsigned code) { return c10::T(code, c10::T::from_bits()); } \
    public: \
        static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false; \
        static constexpr bool has_infinity = infinite != 0, has_quiet_NaN = true, is_bounded = true; \
        static constexpr int digits = mantissa + 1, radix = 2; \
        static constexpr c10::T min() { return of(least); } \
        static constexpr c10::T max() { return of(most); } \
        static constexpr c10::T lowest() { return of(most | 1u << (8 * sizeof(c10::T) - 1)); } \
        static constexpr c10::T epsilon() { return of(step); } \
        static constexpr c10::T denorm_min() { return of(1); } \
        static constexpr c10::T quiet_NaN() { return of(nan); } \
        template <bool Has = has_infinity, class = enable_if_t<Has>> \
        static constexpr c10::T infinity() { return of(infinite); } \
    };

namespace c10
{
HIPLENS_TORCH_TYPE(Half, unsigned short, HIPLENS_TORCH_HALF, Half)
HIPLENS_TORCH_TYPE(BFloat16, unsigned short, HIPLENS_TORCH_BFLOAT, Brain)
HIPLENS_TORCH_TYPE(Float8_e4m3fn, unsigned char, HIPLENS_TORCH_ISNAN, TorchFloat8<4, 3, true>)
HIPLENS_TORCH_TYPE(Float8_e5m2, unsigned char, HIPLENS_TORCH_ISNAN, TorchFloat8<5, 2, true>)
HIPLENS_TORCH_TYPE(Float8_e4m3fnuz, unsigned char, HIPLENS_TORCH_ISNAN, TorchFloat8<4, 3, false>)
HIPLENS_TORCH_TYPE(Float8_e5m2fnuz, unsigned char, HIPLENS_TORCH_ISNAN, TorchFloat8<5, 2, false>)
} // namespace c10

namespace std
{
HIPLENS_TORCH_LIMITS(Half, 10, 0x0400, 0x7bff, 0x1400, 0x7c00, 0x7e00)
HIPLENS_TORCH_LIMITS(BFloat16, 7, 0x0080, 0x7f7f, 0x3c00, 0x7f80, 0x7fc0)
HIPLENS_TORCH_LIMITS(Float8_e4m3fn, 3, 0x08, 0x7e, 0x20, 0, 0x7f)
HIPLENS_TORCH_LIMITS(Float8_e5m2, 2, 0x04, 0x7b, 0x34, 0x7c, 0x7f)
HIPLENS_TORCH_LIMITS(Float8_e4m3fnuz, 3, 0x08, 0x7f, 0x28, 0, 0x80)
HIPLENS_TORCH_LIMITS(Float8_e5m2fnuz, 2, 0x04, 0x7f, 0x34, 0, 0x80)
} // namespace std
// clang-format on

#undef HIPLENS_TORCH_OPERATOR
#undef HIPLENS_TORCH_TYPE
#undef HIPLENS_TORCH_ISNAN
#undef HIPLENS_TORCH_HALF
#undef HIPLENS_TORCH_BFLOAT
#undef HIPLENS_TORCH_LIMITS

namespace c10
{
// Sums and products only. Division and the functions of <complex> are undeclared.
template <class T> struct alignas(2 * sizeof(T)) complex {
    using value_type = T;
    T real_ = T(0), imag_ = T(0);

    constexpr complex() = default;
    constexpr __host__ __device__ complex(const T &re, const T &im = T()) : real_(re), imag_(im)
    {
    }

    // clang-format off
#define HIPLENS_COMPLEX constexpr __host__ __device__
    HIPLENS_COMPLEX T real() const { return real_; }
    HIPLENS_COMPLEX T imag() const { return imag_; }
    HIPLENS_COMPLEX complex &operator+=(const complex &b) { return *this = *this + b; }
    HIPLENS_COMPLEX complex &operator-=(const complex &b) { return *this = *this - b; }
    HIPLENS_COMPLEX complex &operator*=(const complex &b) { return *this = *this * b; }
    HIPLENS_COMPLEX complex &operator*=(const T &b) { return *this = *this * b; }
    friend HIPLENS_COMPLEX complex operator-(const complex &a) { return {-a.real_, -a.imag_}; }
    friend HIPLENS_COMPLEX complex operator+(const complex &a, const complex &b) { return {a.real_ + b.real_, a.imag_ + b.imag_}; }
    friend HIPLENS_COMPLEX complex operator-(const complex &a, const complex &b) { return {a.real_ - b.real_, a.imag_ - b.imag_}; }
    friend HIPLENS_COMPLEX complex operator*(const complex &a, const T &b) { return {a.real_ * b, a.imag_ * b}; }
    friend HIPLENS_COMPLEX complex operator*(const T &a, const complex &b) { return b * a; }
    friend HIPLENS_COMPLEX complex operator*(const complex &a, const complex &b)
    {
        return {a.real_ * b.real_ - a.imag_ * b.imag_, a.real_ * b.imag_ + a.imag_ * b.real_};
    }
#undef HIPLENS_COMPLEX
    // clang-format on
};

template <class T> struct scalar_value_type {
    using type = T;
};
template <class T> struct scalar_value_type<complex<T>> {
    using type = T;
};

__device__ inline Half __ldg(const Half *pointer)
{
    return *pointer;
}

__device__ inline BFloat16 __ldg(const BFloat16 *pointer)
{
    return *pointer;
}
} // namespace c10

namespace at
{
using namespace c10;

// The type that PyTorch computes in, and the one that it sums in on a GPU.
template <class T>
using opmath_type = std::conditional_t<std::is_class_v<T> && sizeof(T) <= 2, float, T>;
template <class T, bool OnGpu, class = std::enable_if_t<OnGpu>>
using acc_type =
    std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t, opmath_type<T>>;
} // namespace at

namespace torch
{
using namespace at;
} // namespace torch
