#include <hip/hip_runtime.h>

// c = a b, where the rows of c start ldc apart.
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k, int ldc)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n)
        return;

    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + col];
#if FIXED
    c[row * ldc + col] = sum;
#else
    c[row * n + col] = sum; // BUG
#endif
}
