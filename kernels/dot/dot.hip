// Two launches: each block sums a share of the products, then one block sums the shares. Atomic
// adds would save a launch, but their order, and so the result's last bits, would vary.
#include <hiplens/indices.h>
#include <hiplens/reduce.h>
#include <hiplens/sizes.h>
#include <hiplens/vectors.h>

using namespace hiplens;

template <typename T, typename A = sum_t<T>>
__global__ void dot_parts(const T *a, const T *b, A *parts, index_t n)
{
    constexpr int width = full_width<T>;
    const index_t length = HIPLENS_SIZE(n), threads = index_t(gridDim.x) * blockDim.x;
    const index_t in_vectors = length - length % width;

    A sum = 0;
    for (index_t i = thread_index() * width; i < in_vectors; i += threads * width) {
        const auto left = load_vector<width>(a + i), right = load_vector<width>(b + i);
#pragma unroll
        for (int k = 0; k < width; k++)
            sum += A(left.at[k]) * right.at[k];
    }
    if (const index_t i = in_vectors + thread_index(); i < length)
        sum += A(load(a, i)) * load(b, i);

    sum = block_reduce(sum, Sum());
    if (threadIdx.x == 0)
        parts[blockIdx.x] = sum;
}

template <typename A, typename Out> __global__ void dot_total(const A *parts, Out *c, int count)
{
    A sum = 0;
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        sum += parts[i];
    sum = block_reduce(sum, Sum());
    if (threadIdx.x == 0)
        *c = convert<Out>(sum);
}
