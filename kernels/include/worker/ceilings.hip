// The least that a launch can do, and the most that the memory and the arithmetic units can.
#include <hiplens/gemm.h>

using namespace hiplens;

__global__ void empty()
{
}

__global__ void copy(const Packet<char, 16> *from, Packet<char, 16> *to)
{
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

constexpr int turns = 2048, chains = 8;

// These return the operations that one thread has done. The sums go to `out`, to keep them alive.
template <typename T> __device__ double use_instructions(double *out)
{
    constexpr gemm::Unit unit = gemm::best_unit<T, T>;
    // Without a matrix unit, narrow formats are widened once, outside the loop that counts.
    using Operand = conditional_t<unit == gemm::Unit::dl, value_t<T>, gemm::operand_t<unit, T, T>>;
    using Op = gemm::Instruction<unit, Operand>;
    const auto a = *reinterpret_cast<const typename Op::Fragment *>(out + 8);
    typename Op::Sums sums[chains];
    for (int i = 0; i < chains; i++)
        sums[i] = reinterpret_cast<const typename Op::Sums *>(out + 8)[i];
#pragma unroll 8
    for (int turn = 0; turn < turns; turn++)
#pragma unroll
        for (int i = 0; i < chains; i++)
            Op::multiply(sums[i], a, a);
    for (int i = 0; i < chains; i++)
        if (sums[i].at[0] == 1)
            out[1] = 1;
    return 2.0 * turns * chains * Op::rows * Op::columns * Op::depth / gemm::wave_size;
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// Hopper's tensor cores reach their full rate only through instructions for four waves at once.
__device__ double use_wave_groups(double *out)
{
    __shared__ Packet<char, 16> b[256];
    b[threadIdx.x] = {};
    __syncthreads();
    const ui64 descriptor = __cvta_generic_to_shared(b) >> 4 | 8ull << 16 | 16ull << 32;
    float c[32] = {};
#define HIPLENS_FOUR(i) "+f"(c[i]), "+f"(c[i + 1]), "+f"(c[i + 2]), "+f"(c[i + 3])
    asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll 8
    for (int turn = 0; turn < turns; turn++)
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, "
                     "%6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, "
                     "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, {%32, %32, %32, %32}, "
                     "%33, 1, 1, 1, 0;"
                     : HIPLENS_FOUR(0), HIPLENS_FOUR(4), HIPLENS_FOUR(8), HIPLENS_FOUR(12),
                       HIPLENS_FOUR(16), HIPLENS_FOUR(20), HIPLENS_FOUR(24), HIPLENS_FOUR(28)
                     : "r"(0), "l"(descriptor));
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : HIPLENS_FOUR(0));
    if (c[0] == 1)
        out[1] = 1;
    return 2.0 * turns * 64 * 64 * 16 / 128;
}
#endif

// `out` starts as zeros, and out[0] becomes the operations of one thread.
template <typename T> __global__ void __launch_bounds__(256) multiply(double *out)
{
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if constexpr (is_same_v<T, f16> || is_same_v<T, bf16>) {
        *out = use_wave_groups(out);
        return;
    }
#endif
    *out = use_instructions<T>(out);
}
