#include <hip/hip_runtime.h>

// c = a b, with two rows for each thread.
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    int row = (blockIdx.y * blockDim.y + threadIdx.y) * 2;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
#if FIXED
    float sums[2] = {};
#else
    float sums[2];
#endif
    for (int r = 0; r < 2 && row + r < m && col < n; r++) {
        for (int i = 0; i < k; i++)
            sums[r] += a[(row + r) * k + i] * b[i * n + col]; // BUG
        c[(row + r) * n + col] = sums[r];
    }
}
