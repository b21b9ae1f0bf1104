// HIP's fp8 types of both families, for a ROCm older than 6.2.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hiplens/formats/codes.h>

#define HIPLENS_FP8 __host__ __device__ inline

enum __hip_fp8_interpretation_t {
    __HIP_E4M3,
    __HIP_E5M2,
    __HIP_E4M3_FNUZ,
    __HIP_E5M2_FNUZ,
};

enum __hip_saturation_t {
    __HIP_NOSAT,
    __HIP_SATFINITE,
};

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned int __hip_fp8x4_storage_t;

namespace hiplens::detail
{

template <class Act> HIPLENS_FP8 auto with_fp8(__hip_fp8_interpretation_t kind, Act act)
{
    if (kind == __HIP_E4M3 || kind == __HIP_E5M2)
        return kind == __HIP_E4M3 ? act(Float8<4, 3, true>()) : act(Float8<5, 2, true>());
    return kind == __HIP_E4M3_FNUZ ? act(Float8<4, 3, false>()) : act(Float8<5, 2, false>());
}

HIPLENS_FP8 float fp8_value(unsigned char code, __hip_fp8_interpretation_t kind)
{
    return with_fp8(kind, [=](auto codec) { return codec.decode(code); });
}

} // namespace hiplens::detail

HIPLENS_FP8 __hip_fp8_storage_t __hip_cvt_float_to_fp8(float value, __hip_saturation_t saturation,
                                                       __hip_fp8_interpretation_t kind)
{
    return hiplens::detail::with_fp8(kind, [=](auto codec) {
        return saturation == __HIP_NOSAT ? codec.encode_or_overflow(value) : codec.encode(value);
    });
}

HIPLENS_FP8 __hip_fp8x2_storage_t __hip_cvt_float2_to_fp8x2(float2 pair,
                                                            __hip_saturation_t saturation,
                                                            __hip_fp8_interpretation_t kind)
{
    return __hip_cvt_float_to_fp8(pair.x, saturation, kind) |
           __hip_cvt_float_to_fp8(pair.y, saturation, kind) << 8;
}

HIPLENS_FP8 __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t code,
                                                __hip_fp8_interpretation_t kind)
{
    return __half(hiplens::detail::fp8_value(code, kind));
}

HIPLENS_FP8 __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t codes,
                                                    __hip_fp8_interpretation_t kind)
{
    return __half2(__hip_cvt_fp8_to_halfraw(codes, kind),
                   __hip_cvt_fp8_to_halfraw(codes >> 8, kind));
}

// clang-format off
#define HIPLENS_FP8_TYPES(name, kind, WHERE) \
    struct __hip_fp8_##name { \
        __hip_fp8_storage_t __x; \
        static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE; \
        static constexpr __hip_fp8_interpretation_t __default_interpret = kind; \
        __hip_fp8_##name() = default; \
        template <class T, class = decltype(float(T()))> WHERE __hip_fp8_##name(T value) \
            : __x(__hip_cvt_float_to_fp8(float(value), __HIP_SATFINITE, kind)) {} \
        WHERE operator float() const { return hiplens::detail::fp8_value(__x, kind); } \
    }; \
    struct __hip_fp8x2_##name { \
        __hip_fp8x2_storage_t __x; \
        __hip_fp8x2_##name() = default; \
        WHERE __hip_fp8x2_##name(float2 pair) : __x(__hip_cvt_float2_to_fp8x2(pair, __HIP_SATFINITE, kind)) {} \
        WHERE operator float2() const \
        { return float2(hiplens::detail::fp8_value(__x, kind), hiplens::detail::fp8_value(__x >> 8, kind)); } \
    }; \
    struct __hip_fp8x4_##name { \
        __hip_fp8x4_storage_t __x; \
        __hip_fp8x4_##name() = default; \
        WHERE __hip_fp8x4_##name(float4 all) \
            : __x(__hip_fp8x2_##name(float2(all.x, all.y)).__x | unsigned(__hip_fp8x2_##name(float2(all.z, all.w)).__x) << 16) {} \
        WHERE operator float4() const \
        { \
            using hiplens::detail::fp8_value; \
            return float4(fp8_value(__x, kind), fp8_value(__x >> 8, kind), fp8_value(__x >> 16, kind), fp8_value(__x >> 24, kind)); \
        } \
    };
// clang-format on

// As in ROCm, a GPU with instructions for one family has the other's types on the host alone.
#if defined(__gfx942__)
HIPLENS_FP8_TYPES(e4m3, __HIP_E4M3, __host__)
HIPLENS_FP8_TYPES(e5m2, __HIP_E5M2, __host__)
#else
HIPLENS_FP8_TYPES(e4m3, __HIP_E4M3, HIPLENS_FP8)
HIPLENS_FP8_TYPES(e5m2, __HIP_E5M2, HIPLENS_FP8)
#endif
#if defined(__GFX12__) || defined(__gfx950__)
HIPLENS_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ, __host__)
HIPLENS_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ, __host__)
#else
HIPLENS_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ, HIPLENS_FP8)
HIPLENS_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ, HIPLENS_FP8)
#endif

#undef HIPLENS_FP8_TYPES
#undef HIPLENS_FP8
