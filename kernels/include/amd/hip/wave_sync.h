// The wave functions that take a mask, where ROCm lacks them. On AMD's GPUs the lanes that
// reach one together are the lanes that it involves. They are templates, so that a file may define
// its own.
#pragma once

#include <hip/hip_runtime.h>

// hiprtc gives only the parts of the version, and has these functions built in from ROCm 7 on.
#if !defined(HIP_VERSION) && HIP_VERSION_MAJOR >= 7
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000)
#endif

// clang-format off
#define HIPLENS_SHUFFLE_SYNC(name, Parameter, Mask, Lane) \
    template <class T, Parameter> __device__ inline T name##_sync(Mask, T value, Lane lane, int width = warpSize) \
    { \
        int words[(sizeof(T) + 3) / 4] = {}; \
        __builtin_memcpy(words, &value, sizeof value); \
        for (int &word : words) \
            word = name(word, lane, width); \
        __builtin_memcpy(&value, words, sizeof value); \
        return value; \
    }

// For masks of type `Mask`; `Parameter` is one for the templates, which may declare that type.
#define HIPLENS_WAVE_SYNC(Parameter, Mask) \
    HIPLENS_SHUFFLE_SYNC(__shfl, Parameter, Mask, int) \
    HIPLENS_SHUFFLE_SYNC(__shfl_xor, Parameter, Mask, int) \
    HIPLENS_SHUFFLE_SYNC(__shfl_up, Parameter, Mask, unsigned) \
    HIPLENS_SHUFFLE_SYNC(__shfl_down, Parameter, Mask, unsigned) \
    template <Parameter> __device__ inline void __syncwarp(Mask) { __builtin_amdgcn_wave_barrier(); } \
    template <Parameter> __device__ inline unsigned long long __ballot_sync(Mask mask, int vote) { return __ballot(vote) & mask; } \
    template <Parameter> __device__ inline int __any_sync(Mask mask, int vote) { return __ballot_sync(mask, vote) != 0; } \
    template <Parameter> __device__ inline int __all_sync(Mask mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

#if HIP_VERSION < 60200000
HIPLENS_WAVE_SYNC(class Mask, Mask)
template <class = void> __device__ inline unsigned long long __activemask() { return __ballot(1); }
#elif defined(HIPLENS_BUNDLED_ROCM)
// Bundled headers stand in for an older ROCm, on which a mask may have 32 bits.
HIPLENS_WAVE_SYNC(class = void, unsigned)
HIPLENS_WAVE_SYNC(class = void, int)
#endif

#if HIP_VERSION < 70000000
template <class = void> __device__ inline void __syncwarp() { __builtin_amdgcn_wave_barrier(); }
#endif
// clang-format on
