// Hopper's instruction for four waves at once, for <hiplens/gemm/instructions.h>. It reads both
// tiles from shared memory itself, in the order in which Tile keeps them, and runs in the
// background. Each wave's sums are laid out as those of 8 of its own Squares side by side.
#pragma once

namespace hiplens::gemm
{

template <typename T> struct Hopper {
    static constexpr bool exists = true;
    static constexpr unsigned columns = 128;

    // The start, the bytes between panels, the bytes between groups of 8 lines, and the swizzle.
    template <typename Tile>
    static __device__ __forceinline__ ui64 describe(Tile &tile, unsigned top, unsigned k)
    {
        const ui64 start = __cvta_generic_to_shared(tile.at(top, k));
        return start / 16 | ui64(Tile::lines * 128 / 16) << 16 | 1024ull / 16 << 32 | 1ull << 62;
    }

    // clang-format off
#define HIPLENS_SQUARE(i) "+f"(c[i].at[0]), "+f"(c[i].at[1]), "+f"(c[i].at[2]), "+f"(c[i].at[3]), \
                          "+f"(c[i].at[4]), "+f"(c[i].at[5]), "+f"(c[i].at[6]), "+f"(c[i].at[7])
#define HIPLENS_WGMMA(type) \
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32." type "." type " {" \
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63" \
        "}, %64, %65, 1, 1, 1, %66, %67;" \
        : HIPLENS_SQUARE(0), HIPLENS_SQUARE(1), HIPLENS_SQUARE(2), HIPLENS_SQUARE(3), \
          HIPLENS_SQUARE(4), HIPLENS_SQUARE(5), HIPLENS_SQUARE(6), HIPLENS_SQUARE(7) \
        : "l"(describe(a, top, k)), "l"(describe(b, left, k)), \
          "n"(int(!TileA::row_major)), "n"(int(!TileB::row_major)))
    // clang-format on

    // Starts to add 64 rows of a, from `top`, times 128 of b, from `left`, 16 deep from `k`.
    template <typename Sums, typename TileA, typename TileB>
    static __device__ __forceinline__ void multiply(Sums *c, TileA &a, unsigned top, TileB &b,
                                                    unsigned left, unsigned k)
    {
        if constexpr (is_same_v<T, f16>)
            HIPLENS_WGMMA("f16");
        else
            HIPLENS_WGMMA("bf16");
    }
#undef HIPLENS_WGMMA
#undef HIPLENS_SQUARE

    // Before a run of them.
    static __device__ __forceinline__ void begin()
    {
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    }

    static __device__ __forceinline__ void wait()
    {
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::
                         : "memory");
    }

    // Lets them see what this thread has put in shared memory.
    static __device__ __forceinline__ void publish()
    {
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
};

template <> struct GroupInstruction<f16> : Hopper<f16> {
};
template <> struct GroupInstruction<bf16> : Hopper<bf16> {
};

} // namespace hiplens::gemm
