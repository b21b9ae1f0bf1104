// One tiled, pipelined GEMM for every target: c[i, j] = the sum over p of a[i, p] b[j, p].
//
//     using Block = gemm::Block<gemm::Shape<128, 128, 32, 2, 2, 2>, gemm::native, ViewA, ViewB>;
//     Block block(top, left);
//     block.multiply(shared, a, b, 0, k);
//     block.store(shared, c_view, c, [](float sum, i64 offset, auto i, auto j) { ... });
//
// A block computes one tile of c, and each of its waves a rectangle of that, whose sums stay in
// registers. The operands pass through shared memory a slice of depth at a time, in a ring of
// stages, so that the next slices arrive while this one is multiplied.
//
//     gemm/views.h          how a, b and c are found in memory
//     gemm/tile.h           a slice in shared memory
//     gemm/loader.h         the copies into it
//     gemm/instructions.h   the matrix instructions
//     gemm/groups.h         the pipeline for those that run in the background
#pragma once

#include <hiplens/gemm/groups.h>
#include <hiplens/gemm/instructions.h>
#include <hiplens/gemm/loader.h>
#include <hiplens/gemm/views.h>

namespace hiplens::gemm
{

// A tile of M x N sums, K deep at a time, shared among WavesM x WavesN waves. The block has that
// many waves' threads along x.
template <unsigned M, unsigned N, unsigned K, unsigned WavesM, unsigned WavesN, unsigned Stages>
struct Shape {
    static constexpr unsigned m = M, n = N, k = K, waves_m = WavesM, waves_n = WavesN;
    static constexpr unsigned stages = Stages, threads = WavesM * WavesN * wave_size;
    static_assert(Stages >= 2, "one stage is filled while another is read");

    // How many tiles cover so many rows or columns.
    static __device__ unsigned down(ui64 rows)
    {
        return (rows + M - 1) / M;
    }
    static __device__ unsigned across(ui64 columns)
    {
        return (columns + N - 1) / N;
    }
};

// The format in which to multiply A by B: their own if the unit has it, and else the narrowest
// usual one that holds every value of both.
template <Unit U, typename A, typename B> __device__ auto choose_operand()
{
    constexpr int bits = bits_v<A> > bits_v<B> ? bits_v<A> : bits_v<B>;
    if constexpr (is_same_v<A, B> && (bits >= 16 || !is_float_v<A>))
        return A();
    else if constexpr (is_same_v<A, B> && U != Unit::dl && Instruction<U, A>::exists)
        return A();
    else if constexpr (!is_float_v<A>)
        return conditional_t<bits <= 8, i16, i32>();
    else if constexpr (bits <= 8)
        return bf16();
    else if constexpr (bits_v<A> <= 8 || bits_v<B> <= 8)
        return conditional_t<bits_v<A> == bits, A, B>();
    else
        return float();
}
template <Unit U, typename A, typename B> using operand_t = decltype(choose_operand<U, A, B>());

// The deepest way to multiply slices that are K deep.
template <Unit U, typename T, unsigned K> __device__ auto choose_instruction()
{
    if constexpr (U != Unit::xdl || !Instruction<U, T>::exists)
        return Instruction<U, T>();
    else if constexpr (WideInstruction<T>::exists && K % WideInstruction<T>::depth == 0)
        return WideInstruction<T>();
    else if constexpr (K % (4 * full_width<T>) == 0)
        return RepeatedInstruction<T>();
    else
        return Instruction<U, T>();
}

// The target's matrix unit if it can multiply A by B, and else plain multiply-add.
template <typename A, typename B>
constexpr Unit best_unit =
    Instruction<native, operand_t<native, A, B>>::exists && !flushes<A, B> && !flushes<B, A>
        ? native
        : Unit::dl;

struct Corner {
    unsigned down, across;
};

// Which of `down` x `across` tiles comes at `number`. Going down bands of 8 rows, and not along
// whole rows, the blocks that run together share more of their operands in the L2 cache.
__device__ inline Corner tile_at(unsigned number, unsigned down, unsigned across)
{
    const unsigned first = number / across / 8 * 8, rest = number - first * across;
    const unsigned height = down - first < 8 ? down - first : 8;
    return {first + rest % height, rest / height};
}

template <typename Shape, Unit U, typename ViewA, typename ViewB> class Block
{
    using Operand = operand_t<U, typename ViewA::Element, typename ViewB::Element>;
    using Op = decltype(choose_instruction<U, Operand, Shape::k>());
    static_assert(Op::exists, "the target has no such unit, or the unit lacks this format");

    static constexpr unsigned wave_m = Shape::m / Shape::waves_m, down = wave_m / Op::rows;
    static constexpr unsigned wave_n = Shape::n / Shape::waves_n, across = wave_n / Op::columns;
    static_assert(wave_m % Op::rows == 0 && wave_n % Op::columns == 0 && Shape::k % Op::depth == 0,
                  "a wave's rectangle must be made of whole instructions");

    struct Stage {
        Tile<Operand, Shape::m, Shape::k, ViewA::row_major> a;
        Tile<Operand, Shape::n, Shape::k, ViewB::row_major> b;
    };

    using Group = GroupInstruction<Operand>;

    static constexpr unsigned band_row_bytes = (Shape::n + band_padding) * sizeof(typename Op::Sum);
    static constexpr bool has_room_for_sums =
        (Shape::m + band_padding) * band_row_bytes <= Shape::stages * sizeof(Stage);

  public:
    using Sum = typename Op::Sum;
    using Index = typename ViewA::Index;

    // Whether it uses the GroupInstruction. A shape opts in by giving each wave whole rows, with 3
    // stages or more that can hold all its sums.
    static constexpr bool by_groups = U == Unit::mma && Group::exists && Shape::waves_m % 4 == 0 &&
                                      Shape::waves_n == 1 && (Shape::n == 128 || Shape::n == 256) &&
                                      Shape::k == 64 && Shape::stages >= 3 && has_room_for_sums;

  private:
    // A wave's instructions are this many rows apart. In a group, the waves take turns.
    static constexpr unsigned row_step = by_groups ? Shape::waves_m * Op::rows : Op::rows;
    // The sums leave through a band of this many rows, in runs of this many elements.
    static constexpr unsigned band_m = by_groups ? Shape::m : wave_m;
    static constexpr unsigned run = by_groups ? 8 : full_width<Sum>;

    using LoaderA = Loader<ViewA, decltype(Stage::a), Shape::threads>;
    using LoaderB = Loader<ViewB, decltype(Stage::b), Shape::threads>;

    const Index top, left;
    const unsigned lane = threadIdx.x % wave_size;
    const unsigned wave_top =
        threadIdx.x / wave_size / Shape::waves_n * (by_groups ? Op::rows : wave_m);
    const unsigned wave_left = threadIdx.x / wave_size % Shape::waves_n * wave_n;
    typename Op::Sums sums[down][across] = {};

    // Each fragment that is read serves a whole row or column of the wave's instructions.
    template <unsigned Begin, unsigned End>
    __device__ __forceinline__ void multiply_stage(Stage &stage)
    {
        // Matrix units need the next fragments early; for the rest, unrolling is only more code.
        constexpr unsigned unrolled = U == Unit::dl ? 1 : Shape::k / Op::depth;
#pragma unroll unrolled
        for (unsigned k = Begin; k != End; k += Op::depth) {
            typename Op::Fragment a[down], b[across];
#pragma unroll
            for (unsigned i = 0; i < down; i++)
                a[i] = Op::read_a(stage.a, wave_top + i * Op::rows, k, lane);
#pragma unroll
            for (unsigned j = 0; j < across; j++)
                b[j] = Op::read_b(stage.b, wave_left + j * Op::columns, k, lane);
#pragma unroll
            for (unsigned e = 0; e < down * across; e++)
                Op::multiply(sums[e / across][e % across], a[e / across], b[e % across]);
        }
    }

    // The loads run `ahead` slices in front of the products, in the stage that was read last.
    __device__ __forceinline__ void multiply_by_waves(Stage *ring, LoaderA &a, LoaderB &b,
                                                      Index begin, unsigned slices)
    {
        constexpr unsigned ahead = Shape::stages - 1;
        // With copies that far ahead, it pays to set the tensor cores going before starting more.
        constexpr unsigned head_start = U == Unit::mma && ahead > 1 ? Op::depth : 0;
#pragma unroll 1
        for (unsigned slice = 0; slice < slices + ahead; slice++) {
            Stage &incoming = ring[slice % Shape::stages],
                  &ready = ring[(slice + 1) % Shape::stages];
            if (slice >= ahead)
                multiply_stage<0, head_start>(ready);
            if (slice < slices) {
                a.start(incoming.a, begin + Index(slice) * Shape::k);
                b.start(incoming.b, begin + Index(slice) * Shape::k);
            }
            if (slice >= ahead)
                multiply_stage<head_start, Shape::k>(ready);
            if (slice < slices) {
                a.finish(incoming.a);
                b.finish(incoming.b);
            }
            // Past this barrier the next stage to read is whole, and the one just read is free.
            await_copies<ahead - 1>();
            __syncthreads();
        }
    }

    template <typename Band> __device__ __forceinline__ void spill(Band &band) const
    {
        constexpr unsigned count = sizeof(typename Op::Sums) / sizeof(Sum);
#pragma unroll
        for (unsigned s = 0; s < count; s++) {
            Sum *first = band.at((by_groups ? wave_top : 0) + Op::row(lane, s),
                                 wave_left + Op::column(lane, s));
#pragma unroll
            for (unsigned e = 0; e < down * across; e++) {
                const unsigned i = e / across, j = e % across;
                first[band.at(i * row_step, j * Op::columns) - band.at(0, 0)] = sums[i][j].at[s];
            }
        }
    }

    // Calls visit(sums, i, j) for each run of sums along the view's lines, from row i and column j.
    // A lane's own sums are scattered, so they go through shared memory, a band at a time.
    template <typename View, typename Visit>
    __device__ __forceinline__ void for_each_run(void *shared, Visit visit) const
    {
        // The padding puts the lines that 32 lanes write in different banks. On CDNA that takes 4
        // words, unless they are multiply-add's 4 rows of 8 sums.
        constexpr unsigned padding =
            is_cdna && !(U == Unit::dl && View::row_major) ? band_padding / 2 : band_padding;
        using Band = gemm::Band<Sum, band_m, Shape::n, View::row_major, padding, run>;
        using Mine = Share<Band, Shape::threads, has_crossed_reads>;
        Band &band = *static_cast<Band *>(shared);
#pragma unroll 1
        for (unsigned first = 0; first < Shape::m; first += band_m) {
            __syncthreads();
            if (by_groups || wave_top == first)
                spill(band);
            __syncthreads();
#pragma unroll 1
            for (unsigned pass = 0; pass < Mine::passes && Mine::has(pass); pass++) {
                const unsigned i = View::row_major ? Mine::line(pass) : Mine::along();
                const unsigned j = View::row_major ? Mine::along() : Mine::line(pass);
                visit(as_packet<run>(band.at(i, j)), top + first + i, left + j);
            }
        }
    }

    template <typename View, typename Visit>
    static __device__ __forceinline__ void
    visit_elements(const View &c, const Packet<Sum, run> &sums, Index i, Index j, Visit visit)
    {
#pragma unroll 1
        for (unsigned e = 0; e < run; e++) {
            const auto row = c.row(i);
            const auto column = c.column(j);
            if (c.contains(row, column))
                visit(sums.at[e], c.offset(row, column), i, j);
            (View::row_major ? j : i)++;
        }
    }

  public:
    // The shared memory that `multiply`, `for_each` and `store` need, aligned to 1,024 bytes
    // for a GroupInstruction and else to 16.
    static constexpr unsigned stage_bytes = Shape::stages * sizeof(Stage);
    static constexpr unsigned band_bytes = (band_m + band_padding) * band_row_bytes;
    static constexpr unsigned shared_bytes = stage_bytes > band_bytes ? stage_bytes : band_bytes;

    __device__ __forceinline__ Block(Index top, Index left) : top(top), left(left)
    {
    }

    // Adds the products from depth `begin` up to `end`. Both are multiples of Shape::k, unless
    // `end` is the views' own depth. Only a block that goes by groups heeds C.
    template <Copies C = Copies::either>
    __device__ __forceinline__ void multiply(void *shared, const ViewA &a, const ViewB &b,
                                             Index begin, Index end)
    {
        LoaderA a_loader(a, top);
        LoaderB b_loader(b, left);
        Stage *ring = static_cast<Stage *>(shared);
        const unsigned slices = (end - begin + Shape::k - 1) / Shape::k;
        if constexpr (by_groups)
            GroupPipeline<Shape, Group, decltype(sums)>{sums}.template multiply<C>(
                ring, a_loader, b_loader, begin, slices);
        else
            multiply_by_waves(ring, a_loader, b_loader, begin, slices);
    }

    // Calls visit(sum, offset, i, j) for each element of the tile that `c` contains.
    template <typename View, typename Visit>
    __device__ __forceinline__ void for_each(void *shared, const View &c, Visit visit) const
    {
        for_each_run<View>(shared, [&](const Packet<Sum, run> &sums, Index i, Index j) {
            visit_elements(c, sums, i, j, visit);
        });
    }

    // Sets out[offset] to finish(sum, offset, i, j) for each of them. `c` is a view of `out`.
    template <typename View, typename Finish>
    __device__ __forceinline__ void store(void *shared, const View &c, typename View::Element *out,
                                          Finish finish) const
    {
        using Out = typename View::Element;
        const bool by_runs = bits_v<Out> >= 8 && c.has_runs(run);
        for_each_run<View>(shared, [&](const Packet<Sum, run> &sums, Index i, Index j) {
            if (!by_runs) {
                visit_elements(c, sums, i, j, [&](Sum sum, i64 offset, Index row, Index column) {
                    hiplens::store(out, offset, finish(sum, offset, row, column));
                });
            } else if (const auto row = c.row(i); c.contains(row, c.column(j))) {
                const i64 offset = c.offset(row, c.column(j));
                const Packet<Sum, run> own = sums;
                Packet<Out, run> results;
#pragma unroll
                for (unsigned e = 0; e < run; e++, (View::row_major ? j : i)++)
                    results.at[e] = convert<Out>(finish(own.at[e], offset + e, i, j));
                as_packet<run>(out + offset) = results;
            }
        });
    }
};

} // namespace hiplens::gemm
