#include <hip/hip_runtime.h>

// c = a b. A block makes 32 rows in four bands of 8, and a thread has one sum in each band.
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    int top = blockIdx.y * 32 + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (col >= n)
        return;

    float sums[2][2] = {};
    for (int i = 0; i < k; i++)
        for (int half = 0; half < 2; half++)
            for (int band = 0; band < 2; band++)
                sums[half][band] +=
                    a[min(top + 16 * half + 8 * band, m - 1) * k + i] * b[i * n + col];

    for (int half = 0; half < 2; half++) {
        for (int band = 0; band < 2; band++) {
            int row = top + 16 * half + 8 * band;
            if (row < m)
#if FIXED
                c[row * n + col] = sums[half][band];
#else
                c[row * n + col] = sums[band][half]; // BUG
#endif
        }
    }
}
