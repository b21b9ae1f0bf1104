// ATen/cuda/Atomic.cuh: PyTorch's atomic additions, for the number types that kernels mostly sum.
#pragma once

#include "pytorch.h"

// A 16-bit number is changed through the word that holds it.
template <class T> __device__ inline T hiplens_atomic_add_16(T *address, T value)
{
    unsigned *word = (unsigned *)((size_t)address & ~size_t(3));
    int shift = 8 * ((size_t)address & 2);
    for (unsigned seen = atomicOr(word, 0u);;) {
        T old((unsigned short)(seen >> shift), T::from_bits());
        unsigned next = (seen & ~(0xffffu << shift)) | unsigned((old + value).x) << shift;
        unsigned found = atomicCAS(word, seen, next);
        if (found == seen)
            return old;
        seen = found;
    }
}

// clang-format off
#define HIPLENS_TORCH_ADD(T, add) \
    __device__ inline T gpuAtomicAdd(T *address, T value) { return add(address, value); } \
    __device__ inline void gpuAtomicAddNoReturn(T *address, T value) { add(address, value); }
HIPLENS_TORCH_ADD(int, atomicAdd)
HIPLENS_TORCH_ADD(float, atomicAdd)
HIPLENS_TORCH_ADD(double, atomicAdd)
HIPLENS_TORCH_ADD(c10::Half, hiplens_atomic_add_16)
HIPLENS_TORCH_ADD(c10::BFloat16, hiplens_atomic_add_16)
#undef HIPLENS_TORCH_ADD

__device__ inline c10::Half atomicAdd(c10::Half *address, c10::Half value) { return gpuAtomicAdd(address, value); }
__device__ inline c10::BFloat16 atomicAdd(c10::BFloat16 *address, c10::BFloat16 value) { return gpuAtomicAdd(address, value); }
// clang-format on
