// CUDA's names for what HIP has too, so that a .cu file compiles for AMD's GPUs and the emulator.
#pragma once

#include <hip/hip_runtime.h>
#include <hip/wave_sync.h>

// ROCm 6.2 and later refuse a mask of 32 bits, and CUDA has no other.
#if HIP_VERSION >= 60200000 && !defined(HIPLENS_BUNDLED_ROCM)
HIPLENS_WAVE_SYNC(class = void, unsigned)
HIPLENS_WAVE_SYNC(class = void, int)
#endif

// A build for AMD renames cub to hipcub.
namespace hipcub
{
}
namespace cub = hipcub;

// Loads and stores with a hint for NVIDIA's caches, and what else HIP lacks. They are templates, so
// that a file may define its own.
// clang-format off
#define HIPLENS_LOAD(name) \
    template <class T, class... None> __device__ inline T name(const T *pointer, None...) { return *pointer; }
#define HIPLENS_STORE(name) \
    template <class T, class V, class... None> __device__ inline void name(T *pointer, V value, None...) { *pointer = value; }
HIPLENS_LOAD(__ldca) HIPLENS_LOAD(__ldcg) HIPLENS_LOAD(__ldcs) HIPLENS_LOAD(__ldlu)
HIPLENS_STORE(__stwb) HIPLENS_STORE(__stcg) HIPLENS_STORE(__stcs) HIPLENS_STORE(__stwt)
#undef HIPLENS_LOAD
#undef HIPLENS_STORE
template <class = void> [[noreturn]] __device__ inline void __trap() { __builtin_trap(); }
template <class = void> __device__ inline void __nanosleep(unsigned) { __builtin_amdgcn_s_sleep(1); }
// clang-format on

// Between a signed and an unsigned integer of one width CUDA compares as unsigned, where HIP would
// convert both to double.
// clang-format off
#define HIPLENS_MIXED(A, B, T) \
    template <class = void> __device__ inline T min(A a, B b) { return (T)b < (T)a ? b : a; } \
    template <class = void> __device__ inline T max(A a, B b) { return (T)a < (T)b ? b : a; }
#define HIPLENS_BOTH_ORDERS(T) HIPLENS_MIXED(T, unsigned T, unsigned T) HIPLENS_MIXED(unsigned T, T, unsigned T)
HIPLENS_BOTH_ORDERS(int) HIPLENS_BOTH_ORDERS(long) HIPLENS_BOTH_ORDERS(long long)
#undef HIPLENS_BOTH_ORDERS
#undef HIPLENS_MIXED
// clang-format on

#define cudaError_t hipError_t
#define cudaStream_t hipStream_t
#define cudaEvent_t hipEvent_t
#define cudaSuccess hipSuccess
#define cudaGetErrorName hipGetErrorName
#define cudaGetErrorString hipGetErrorString
#define cudaGetLastError hipGetLastError
#define cudaPeekAtLastError hipPeekAtLastError
#define cudaGetDevice hipGetDevice
#define cudaSetDevice hipSetDevice
#define cudaGetDeviceCount hipGetDeviceCount
#define cudaGetDeviceProperties hipGetDeviceProperties
#define cudaDeviceGetAttribute hipDeviceGetAttribute
#define cudaDeviceReset hipDeviceReset
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaMalloc hipMalloc
#define cudaMallocManaged hipMallocManaged
#define cudaFree hipFree
#define cudaFreeHost hipFreeHost
#define cudaMemcpy hipMemcpy
#define cudaMemcpyAsync hipMemcpyAsync
#define cudaMemcpy2D hipMemcpy2D
#define cudaMemcpyToSymbol hipMemcpyToSymbol
#define cudaMemcpyFromSymbol hipMemcpyFromSymbol
#define cudaMemset hipMemset
#define cudaMemsetAsync hipMemsetAsync
#define cudaMemGetInfo hipMemGetInfo
#define cudaMemcpyKind hipMemcpyKind
#define cudaMemcpyDefault hipMemcpyDefault
#define cudaMemcpyHostToHost hipMemcpyHostToHost
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaMemcpyDeviceToHost hipMemcpyDeviceToHost
#define cudaMemcpyDeviceToDevice hipMemcpyDeviceToDevice
#define cudaStreamCreate hipStreamCreate
#define cudaStreamCreateWithFlags hipStreamCreateWithFlags
#define cudaStreamDestroy hipStreamDestroy
#define cudaStreamSynchronize hipStreamSynchronize
#define cudaStreamWaitEvent hipStreamWaitEvent
#define cudaStreamNonBlocking hipStreamNonBlocking
#define cudaEventCreate hipEventCreate
#define cudaEventCreateWithFlags hipEventCreateWithFlags
#define cudaEventDestroy hipEventDestroy
#define cudaEventElapsedTime hipEventElapsedTime
#define cudaEventRecord hipEventRecord
#define cudaEventSynchronize hipEventSynchronize
#define cudaFuncSetAttribute hipFuncSetAttribute
#define cudaFuncAttributeMaxDynamicSharedMemorySize hipFuncAttributeMaxDynamicSharedMemorySize
#define cudaOccupancyMaxActiveBlocksPerMultiprocessor hipOccupancyMaxActiveBlocksPerMultiprocessor
#define cudaOccupancyMaxPotentialBlockSize hipOccupancyMaxPotentialBlockSize
#define cudaError hipError_t
#define cudaDeviceProp hipDeviceProp_t
#define cudaMallocHost hipHostMalloc
#define cudaDevAttrMultiProcessorCount hipDeviceAttributeMultiprocessorCount
