// The loop over slices for a GroupInstruction, whose products run in the background. One slice's
// are still running when the next one's start, so the tensor cores do not wait for the barrier or
// for the loads.
#pragma once

#include <hiplens/gemm/loader.h>

namespace hiplens::gemm
{

// There is a loop for direct copies, which need both operands in aligned runs, and one for any
// others. Each takes a third of the time to compile, so a kernel that knows which it needs says so.
enum class Copies {
    either,
    direct,
    indirect,
};

template <typename Shape, typename Group, typename Sums> class GroupPipeline
{
    static constexpr unsigned down = Shape::m / Shape::waves_m / Group::wave_rows;

    // One stage is being read, the one before it may be too, and the rest are being filled.
    static constexpr unsigned ahead = Shape::stages - 2;
    static_assert(ahead >= 1, "a stage is filled while two are read");

    Sums &sums;
    const unsigned top = Group::top();

    template <unsigned Begin, unsigned End, typename Stage>
    __device__ __forceinline__ void start_products(Stage &stage)
    {
#pragma unroll
        for (unsigned k = Begin; k != End; k += Group::depth)
#pragma unroll
            for (unsigned i = 0; i < down; i++)
                Group::multiply(sums[i], stage.a, top + i * (Shape::m / down), stage.b, k);
    }

    // The loop has no branch, because the compiler ends a run of products at each. So past the last
    // slice, the copies go on and write zeros.
    template <typename Stage, typename A, typename B, typename Index>
    __device__ __forceinline__ void with_direct_copies(Stage *ring, A &a, B &b, Index k,
                                                       unsigned slices)
    {
#pragma unroll 1
        for (unsigned slice = 0; slice < ahead; slice++, k += Shape::k) {
            a.start_runs(ring[slice].a, k, slice < slices);
            b.start_runs(ring[slice].b, k, slice < slices);
            await_copies<ahead - 1>();
        }
        unsigned ready = 0, incoming = ahead;
#pragma unroll 1
        for (unsigned slice = ahead; slice < slices + ahead; slice++, k += Shape::k) {
            // Past this barrier the ready stage is whole, and the incoming one is free.
            Group::publish();
            __syncthreads();
            // The copies' addresses are worked out while the first products run.
            Group::begin();
            start_products<0, Group::depth>(ring[ready]);
            a.start_runs(ring[incoming].a, k, slice < slices);
            start_products<Group::depth, 2 * Group::depth>(ring[ready]);
            b.start_runs(ring[incoming].b, k, slice < slices);
            start_products<2 * Group::depth, Shape::k>(ring[ready]);
            Group::end();
            Group::template wait<1>();
            await_copies<ahead - 1>();
            ready = ready + 1 == Shape::stages ? 0 : ready + 1;
            incoming = incoming + 1 == Shape::stages ? 0 : incoming + 1;
        }
        Group::template wait<0>();
        await_copies<0>();
    }

    // Copies that pass through registers cannot run further ahead, so two stages are enough.
    template <typename Stage, typename A, typename B, typename Index>
    __device__ __forceinline__ void with_any_copies(Stage *ring, A &a, B &b, Index k,
                                                    unsigned slices)
    {
#pragma unroll 1
        for (unsigned slice = 0; slice < slices; slice++, k += Shape::k) {
            Stage &stage = ring[slice % 2];
            a.start(stage.a, k);
            b.start(stage.b, k);
            a.finish(stage.a);
            b.finish(stage.b);
            await_copies<0>();
            Group::template wait<0>();
            Group::publish();
            __syncthreads();
            Group::begin();
            start_products<0, Shape::k>(stage);
            Group::end();
        }
        Group::template wait<0>();
    }

  public:
    __device__ __forceinline__ explicit GroupPipeline(Sums &sums) : sums(sums)
    {
    }

    // Adds the products of so many slices, from depth k.
    template <Copies C, typename Stage, typename A, typename B, typename Index>
    __device__ __forceinline__ void multiply(Stage *ring, A &a, B &b, Index k, unsigned slices)
    {
        if (C == Copies::direct || (C == Copies::either && a.is_direct() && b.is_direct()))
            with_direct_copies(ring, a, b, k, slices);
        else
            with_any_copies(ring, a, b, k, slices);
        __syncthreads();
    }
};

} // namespace hiplens::gemm
