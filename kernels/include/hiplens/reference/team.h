// For references: a team of threads shares a row, so that neighbours read neighbouring elements
// and a long row is not one thread's work. A block is [threads in a team, teams], 256 at most:
//
//     let: {team: "min(ceil(n / 64), 256)", teams: floor(256 / team)}
//     block: [team, teams]
//     grid: [ceil(row_count / teams)]
//
// Every thread of the block must make the same calls of `combine` and `sum`.
#pragma once

#include <hiplens/indices.h>

namespace hiplens
{

// Team{} is a thread by itself.
struct Team {
    index_t row = 0;
    index_t first = 0; // this thread's first element
    unsigned size = 1;

    // A team past the last row has no elements, but its row can be read.
    __device__ static Team among(index_t row_count)
    {
        const index_t row = index_t(blockIdx.x) * blockDim.y + threadIdx.y;
        return row < row_count ? Team{row, threadIdx.x, blockDim.x}
                               : Team{0, 1LL << 62, blockDim.x};
    }

    // One thread does, and it writes what there is one of for the row.
    __device__ bool leads() const
    {
        return first == 0;
    }

    // Calls visit(j) for this thread's share of the numbers below n.
    template <typename Visit> __device__ void each(index_t n, Visit visit) const
    {
#pragma unroll 1
        for (index_t j = first; j < n; j += size)
            visit(j);
    }

    // Folds the threads' values with `merge`, in their order, and gives each thread the result.
    template <typename Merge> __device__ double combine(double value, Merge merge) const
    {
        if (size == 1)
            return value;
        __shared__ double parts[256], results[128];
        double *own = parts + threadIdx.y * size;
        own[threadIdx.x] = value;
        __syncthreads();
        if (threadIdx.x == 0) {
#pragma unroll 1
            for (unsigned i = 1; i < size; i++)
                value = merge(value, own[i]);
            results[threadIdx.y] = value;
        }
        __syncthreads();
        return results[threadIdx.y];
    }

    __device__ double sum(double value) const
    {
        return combine(value, [](double a, double b) { return a + b; });
    }
};

} // namespace hiplens
