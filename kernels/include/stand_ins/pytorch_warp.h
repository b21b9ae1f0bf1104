// ATen/cuda/DeviceUtils.cuh: PyTorch's names for shuffles and votes.
#pragma once

#include "pytorch.h"

// clang-format off
#ifdef __HIP__
#define HIPLENS_TORCH_SHUFFLE(name, mask, ...) name(__VA_ARGS__)
__device__ inline unsigned long long WARP_BALLOT(int vote) { return __ballot(vote); }
#else
#define HIPLENS_TORCH_SHUFFLE(name, mask, ...) name##_sync(mask, __VA_ARGS__)
__device__ inline unsigned WARP_BALLOT(int vote, unsigned mask = ~0u) { return __ballot_sync(mask, vote); }
#endif

#define HIPLENS_TORCH_WARP(name, shuffle, Lane) \
    template <class T> __device__ inline T name(T value, Lane lane, int width = warpSize, unsigned mask = ~0u) \
    { \
        return HIPLENS_TORCH_SHUFFLE(shuffle, mask, value, lane, width); \
    }
HIPLENS_TORCH_WARP(WARP_SHFL, __shfl, int)
HIPLENS_TORCH_WARP(WARP_SHFL_XOR, __shfl_xor, int)
HIPLENS_TORCH_WARP(WARP_SHFL_UP, __shfl_up, unsigned)
HIPLENS_TORCH_WARP(WARP_SHFL_DOWN, __shfl_down, unsigned)
#undef HIPLENS_TORCH_WARP
#undef HIPLENS_TORCH_SHUFFLE
// clang-format on
