// NVIDIA's tensor cores, for <hiplens/gemm/instructions.h>. The 8-bit floats are not here: on some
// chips their instructions sum with less than f32's precision, so they are widened to bf16.
#pragma once

namespace hiplens::gemm
{

constexpr Unit native = Unit::mma;

// Two 16 x 8 instructions side by side make a square, 32 bytes deep. An operand is four quarters
// of 8 rows by 16 bytes, and a lane holds four bytes of each: those at `lane % 4` in row `lane /
// 4`.
template <typename T> struct Square {
    static constexpr bool exists = true;
    static constexpr unsigned rows = 16, columns = 16, depth = 32 / sizeof(T);
    using Sum = value_t<T>;
    using Sums = Packet<Sum, 8>;
    using Fragment = Packet<unsigned, 4>;

    static __device__ unsigned row(unsigned lane, unsigned i)
    {
        return lane / 4 + i / 2 % 2 * 8;
    }
    static __device__ unsigned column(unsigned lane, unsigned i)
    {
        return lane % 4 * 2 + i % 2 + i / 4 * 8;
    }

    // The quarters of a go down and then across; those of b, across and then down.
    template <bool DownFirst, typename Tile>
    static __device__ __forceinline__ Fragment read(Tile &tile, unsigned top, unsigned k,
                                                    unsigned lane)
    {
        const auto down = [=](unsigned i) { return top + (DownFirst ? i % 2 : i / 2) * 8; };
        const auto across = [=](unsigned i) { return k + (DownFirst ? i / 2 : i % 2) * depth / 2; };
        Fragment f;
        // For ldmatrix, each eight lanes give the addresses of one quarter's eight lines.
        if constexpr (Tile::row_major) {
            const unsigned line =
                __cvta_generic_to_shared(tile.at(down(lane / 8) + lane % 8, across(lane / 8)));
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(f.at[0]), "=r"(f.at[1]), "=r"(f.at[2]), "=r"(f.at[3])
                         : "r"(line));
        } else if constexpr (sizeof(T) == 2) {
            const unsigned line =
                __cvta_generic_to_shared(tile.at(down(lane / 8), across(lane / 8) + lane % 8));
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(f.at[0]), "=r"(f.at[1]), "=r"(f.at[2]), "=r"(f.at[3])
                         : "r"(line));
        } else { // it cannot transpose bytes
#pragma unroll
            for (unsigned i = 0; i < 4; i++)
                f.at[i] = bit_cast<unsigned>(
                    tile.template read<4>(down(i) + lane / 4, across(i) + lane % 4 * 4));
        }
        return f;
    }
    template <typename Tile>
    static __device__ __forceinline__ Fragment read_a(Tile &tile, unsigned top, unsigned k,
                                                      unsigned lane)
    {
        return read<true>(tile, top, k, lane);
    }
    template <typename Tile>
    static __device__ __forceinline__ Fragment read_b(Tile &tile, unsigned top, unsigned k,
                                                      unsigned lane)
    {
        return read<false>(tile, top, k, lane);
    }
};

#define HIPLENS_MMA(T, sum, name)                                                                  \
    template <> struct Instruction<Unit::mma, T> : Square<T> {                                     \
        static __device__ __forceinline__ void multiply(Sums &sums, Fragment a, Fragment b)        \
        {                                                                                          \
            _Pragma("unroll") for (int half = 0; half < 2; half++)                                 \
            {                                                                                      \
                Sum *c = &sums.at[4 * half];                                                       \
                asm volatile("mma.sync.aligned." name " {%0, %1, %2, %3}, {%4, %5, %6, %7}, "      \
                             "{%8, %9}, {%0, %1, %2, %3};"                                         \
                             : sum(c[0]), sum(c[1]), sum(c[2]), sum(c[3])                          \
                             : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]),             \
                               "r"(b.at[2 * half]), "r"(b.at[2 * half + 1]));                      \
            }                                                                                      \
        }                                                                                          \
    };
HIPLENS_MMA(f16, "+f", "m16n8k16.row.col.f32.f16.f16.f32")
HIPLENS_MMA(bf16, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32")
HIPLENS_MMA(i8, "+r", "m16n8k32.row.col.s32.s8.s8.s32")
#undef HIPLENS_MMA

} // namespace hiplens::gemm
