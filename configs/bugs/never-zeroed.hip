#include <hip/hip_runtime.h>

// c = a b, summed in place.
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n)
        return;

#if FIXED
    c[row * n + col] = 0;
#endif
    for (int i = 0; i < k; i++)
        c[row * n + col] += a[row * k + i] * b[i * n + col]; // BUG
}
