// HIP on NVIDIA GPUs: what HIP's device code has and CUDA's lacks, or spells otherwise.
#pragma once

#define __HIP_PLATFORM_NVIDIA__ 1
#ifndef __HIPCC__
#define __HIPCC__ 1
#endif
#ifdef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#endif

#ifdef __CUDACC_RTC__
#include "standard.h"
#else
#include "hip_runtime_api.h"

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef __CUDA_ARCH__
// For the host it declares __shfl and its kin, so it must come before they are macros.
#include <cuda_fp16.h>
#endif
#endif

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...)                               \
    kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)

// HIP's wave functions involve whichever lanes are active. A full mask would hang under divergence.
#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)
#define __ballot(...) ((unsigned long long)__ballot_sync(__activemask(), __VA_ARGS__))

// CUDA's standard library has these two names for things of its own, so they are only renamed.
#define __any __hiplens_any
#define __all __hiplens_all

static __device__ __forceinline__ int __any(int vote)
{
    return __any_sync(__activemask(), vote);
}

static __device__ __forceinline__ int __all(int vote)
{
    return __all_sync(__activemask(), vote);
}

static __device__ __forceinline__ unsigned __lane_id()
{
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

template <typename T, typename V> __device__ __forceinline__ T unsafeAtomicAdd(T *address, V value)
{
    return atomicAdd(address, T(value));
}

template <typename T, typename V> __device__ __forceinline__ T safeAtomicAdd(T *address, V value)
{
    return atomicAdd(address, T(value));
}

// HIP has these for floats. As integers, positive floats sort upwards and negative ones downwards.
static __device__ __forceinline__ float atomicMax(float *address, float value)
{
    return __float_as_int(value) >= 0
               ? __int_as_float(atomicMax((int *)address, __float_as_int(value)))
               : __uint_as_float(atomicMin((unsigned *)address, __float_as_uint(value)));
}

static __device__ __forceinline__ float atomicMin(float *address, float value)
{
    return __float_as_int(value) >= 0
               ? __int_as_float(atomicMin((int *)address, __float_as_int(value)))
               : __uint_as_float(atomicMax((unsigned *)address, __float_as_uint(value)));
}
