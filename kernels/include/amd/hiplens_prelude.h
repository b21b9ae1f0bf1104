/* Read before every source that clang compiles for AMD. The emulator precompiles it. */
#ifndef HIP_ENABLE_WARP_SYNC_BUILTINS
#define HIP_ENABLE_WARP_SYNC_BUILTINS
#endif
#include <hip/hip_runtime_api.h>
#if __clang_major__ > 22
#include <hip/device_library.h>
#endif

/* Bundled headers stand in for an older ROCm, whose kernels must still compile. There warpSize is
 * a constant, which it is not from ROCm 7 on. */
#if defined(HIPLENS_BUNDLED_ROCM) && HIP_VERSION_MAJOR >= 7
#define warpSize hiplens_run_time_wave_size
#include <hip/hip_runtime.h>
#undef warpSize
__device__ static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;
#endif

#include <hip/hip_runtime.h>
#include <hip/wave_sync.h>

/* ROCm 5's half header calls these, which clang no longer declares. */
#if HIP_VERSION_MAJOR < 6
template <class = void> __device__ _Float16 __llvm_amdgcn_rcp_f16(_Float16 x)
{
    return 1 / (float)x;
}

template <class Pair> __device__ auto __llvm_amdgcn_rcp_2f16(Pair pair)
{
    typedef _Float16 Halves __attribute__((ext_vector_type(2)));
    Halves x = pair;
    return Halves{__llvm_amdgcn_rcp_f16(x.x), __llvm_amdgcn_rcp_f16(x.y)};
}
#endif
