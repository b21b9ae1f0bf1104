// The wave functions that take a mask, for a ROCm older than 6.2. On AMD's GPUs the lanes that
// reach one together are the lanes that it involves. They are templates, so that a file may define
// its own.
#pragma once

#include <hip/hip_runtime.h>

#if HIP_VERSION < 60200000
// clang-format off
#define HIPLENS_SYNC(name, Lane) \
    template <class Mask, class T> __device__ inline T name##_sync(Mask, T value, Lane lane, int width = warpSize) \
    { \
        int words[(sizeof(T) + 3) / 4] = {}; \
        __builtin_memcpy(words, &value, sizeof value); \
        for (int &word : words) \
            word = name(word, lane, width); \
        __builtin_memcpy(&value, words, sizeof value); \
        return value; \
    }
HIPLENS_SYNC(__shfl, int) HIPLENS_SYNC(__shfl_xor, int)
HIPLENS_SYNC(__shfl_up, unsigned) HIPLENS_SYNC(__shfl_down, unsigned)
#undef HIPLENS_SYNC

template <class... None> __device__ inline unsigned long long __activemask(None...) { return __ballot(1); }
template <class... Mask> __device__ inline void __syncwarp(Mask...) { __builtin_amdgcn_wave_barrier(); }
template <class Mask> __device__ inline unsigned long long __ballot_sync(Mask mask, int vote) { return __ballot(vote) & mask; }
template <class Mask> __device__ inline int __any_sync(Mask mask, int vote) { return __ballot_sync(mask, vote) != 0; }
template <class Mask> __device__ inline int __all_sync(Mask mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
// clang-format on
#endif
