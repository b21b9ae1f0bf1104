// CUDA's names for HIP's bfloat16 types.
#pragma once

#include <hip/hip_bf16.h>

typedef __hip_bfloat16 __nv_bfloat16, nv_bfloat16;
typedef __hip_bfloat162 __nv_bfloat162, nv_bfloat162;
typedef __hip_bfloat16_raw __nv_bfloat16_raw;
typedef __hip_bfloat162_raw __nv_bfloat162_raw;

// Conversions that only CUDA spells this way. They are templates, so that a file may define its
// own.
// clang-format off
#define HIPLENS_BF16 template <class = void> __host__ __device__ inline
HIPLENS_BF16 nv_bfloat16 __float2bfloat16_rn(float a) { return __float2bfloat16(a); }
HIPLENS_BF16 nv_bfloat162 __floats2bfloat162_rn(float a, float b) { return {__float2bfloat16(a), __float2bfloat16(b)}; }
HIPLENS_BF16 nv_bfloat162 __float2bfloat162_rn(float a) { return __floats2bfloat162_rn(a, a); }
HIPLENS_BF16 nv_bfloat162 make_bfloat162(nv_bfloat16 a, nv_bfloat16 b) { return {a, b}; }
HIPLENS_BF16 nv_bfloat16 __float2bfloat16_rz(float a)
{
    return __float2bfloat16(a != a ? a : __builtin_bit_cast(float, __builtin_bit_cast(unsigned, a) >> 16 << 16));
}
#undef HIPLENS_BF16
// clang-format on
