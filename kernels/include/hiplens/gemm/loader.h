// Copies tiles of an operand from global to shared memory while the block multiplies earlier ones.
#pragma once

#include <hiplens/gemm/tile.h>

namespace hiplens::gemm
{

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
constexpr bool has_async_copy = true;

// Starts to copy 16 bytes, or to zero them, without passing through registers.
__device__ __forceinline__ void copy_async(void *to, const void *from, bool present)
{
    const unsigned address = __cvta_generic_to_shared(to);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(present ? 16 : 0));
}

// Ends a group of copies, and waits until at most Pending groups are unfinished.
template <int Pending> __device__ __forceinline__ void await_copies()
{
    asm volatile("cp.async.commit_group; cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}
#else
constexpr bool has_async_copy = false;

__device__ inline void copy_async(void *, const void *, bool)
{
}

template <int Pending> __device__ inline void await_copies()
{
}
#endif

// `start` issues the loads and `finish` stores what they brought; work done between the two hides
// the memory's latency. The view's columns are the depth.
template <typename View, typename Tile, unsigned Threads> class Loader
{
    using Index = typename View::Index;
    using From = typename View::Element;
    using To = typename Tile::Element;
    using Mine = Share<Tile, Threads>;
    static constexpr bool row_major = View::row_major;
    static constexpr unsigned run = Tile::run;
    static_assert((Threads & (Threads - 1)) == 0, "the count of waves must be a power of two");
    static constexpr bool direct = has_async_copy && is_same_v<From, To>;

    const View view;
    const Index top;
    const bool by_runs;
    // A thread's rows are the same in every tile, so it works them out once.
    decltype(view.row(0)) rows[Mine::passes];
    Packet<From, run> held[Mine::passes];

    __device__ __forceinline__ void start_runs(Tile &tile, Index k)
    {
#pragma unroll
        for (unsigned pass = 0; pass < Mine::passes; pass++) {
            if (!Mine::has(pass))
                break;
            const auto column = view.column(k + (row_major ? Mine::along() : Mine::line(pass)));
            const bool present = view.contains(rows[pass], column);
            const From *from = view.data + view.offset(rows[pass], column);
            if constexpr (direct)
                copy_async(tile.in_line(Mine::line(pass), Mine::along()), from, present);
            else if (present)
                held[pass] = *reinterpret_cast<const Packet<From, run> *>(from);
            else
                held[pass] = {};
        }
    }

    // The way for any shape, stride or packing. It stays a loop, to spare code and registers, with
    // a few loads in flight at once.
    __device__ __forceinline__ void copy_elements(Tile &tile, Index k)
    {
        constexpr unsigned count = Tile::lines * Tile::width, batch = count / Threads >= 4 ? 4 : 1;
#pragma unroll 1
        for (unsigned first = threadIdx.x; first < count; first += batch * Threads) {
            To elements[batch];
#pragma unroll
            for (unsigned i = 0; i < batch; i++) {
                const unsigned line = (first + i * Threads) / Tile::width;
                const unsigned along = (first + i * Threads) % Tile::width;
                const auto row = view.row(top + (row_major ? line : along));
                const auto column = view.column(k + (row_major ? along : line));
                elements[i] =
                    view.contains(row, column) ? convert<To>(view.element(row, column)) : To{};
            }
#pragma unroll
            for (unsigned i = 0; i < batch; i++)
                *tile.in_line((first + i * Threads) / Tile::width,
                              (first + i * Threads) % Tile::width) = elements[i];
        }
    }

    __device__ __forceinline__ void finish_runs(Tile &tile)
    {
#pragma unroll
        for (unsigned pass = 0; pass < Mine::passes; pass++) {
            if (!Mine::has(pass))
                break;
            Packet<To, run> converted;
#pragma unroll
            for (unsigned i = 0; i < run; i++)
                converted.at[i] = convert<To>(held[pass].at[i]);
            as_packet<run>(tile.in_line(Mine::line(pass), Mine::along())) = converted;
        }
    }

  public:
    __device__ __forceinline__ Loader(const View &view, Index top)
        : view(view), top(top), by_runs(bits_v<From> >= 8 && view.has_runs(run))
    {
#pragma unroll
        for (unsigned pass = 0; pass < Mine::passes; pass++)
            rows[pass] = view.row(top + (row_major ? Mine::line(pass) : Mine::along()));
    }

    __device__ __forceinline__ void start(Tile &tile, Index k)
    {
        if (by_runs)
            start_runs(tile, k);
        else
            copy_elements(tile, k);
    }

    __device__ __forceinline__ void finish(Tile &tile)
    {
        if (by_runs && !direct)
            finish_runs(tile);
    }
};

} // namespace hiplens::gemm
