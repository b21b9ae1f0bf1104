#include <hip/hip_runtime.h>

// c = a b. A block makes a tile of 16 x 16, and a thread one element in each of its quarters.
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    int top = blockIdx.y * 16 + threadIdx.y, left = blockIdx.x * 16 + threadIdx.x;
    float sums[2][2] = {};
    for (int i = 0; i < k; i++) {
        float upper = a[min(top, m - 1) * k + i], lower = a[min(top + 8, m - 1) * k + i];
        float near = b[i * n + min(left, n - 1)], far = b[i * n + min(left + 8, n - 1)];
        sums[0][0] += upper * near;
        sums[0][1] += upper * far;
        sums[1][0] += lower * near;
#if FIXED
        sums[1][1] += lower * far;
#else
        sums[1][1] += lower * upper; // BUG
#endif
    }
    for (int y = 0; y < 2; y++)
        for (int x = 0; x < 2; x++)
            if (top + 8 * y < m && left + 8 * x < n)
                c[(top + 8 * y) * n + left + 8 * x] = sums[y][x];
}
