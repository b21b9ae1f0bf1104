// A thread for each element of c. The scales are constant over 32 products, so they are applied
// once to the sum of those.
#include <hiplens/indices.h>
#include <hiplens/sizes.h>

using namespace hiplens;

template <typename A, typename B>
__global__ void scaled_matmul_naive(const A *a, const f8E8M0FNU *a_scale, const B *b,
                                    const f8E8M0FNU *b_scale, float *c, int m, int n, int k)
{
    m = HIPLENS_SIZE(m), n = HIPLENS_SIZE(n), k = HIPLENS_SIZE(k);
    const index_t row = thread_index() / n, column = thread_index() % n;
    if (row >= m)
        return;

    float sum = 0;
    for (int first = 0; first < k; first += 32) {
        const index_t in_a = row * k + first, in_b = column * k + first;
        float part = 0;
#pragma unroll 4
        for (int p = 0; p < 32; p++)
            part += load(a, in_a + p) * load(b, in_b + p);
        sum += part * (load(a_scale, in_a / 32) * load(b_scale, in_b / 32));
    }
    c[row * n + column] = sum;
}
