#include <hip/hip_runtime.h>

// c = a b, one thread for each element of c.
template <int TILE>
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    int row = blockIdx.y * TILE + threadIdx.y;
    int col = blockIdx.x * TILE + threadIdx.x;
#if FIXED
    if (row >= m || col >= n)
#else
    if (row >= m || col >= n - 1) // BUG
#endif
        return;

    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + col];
    c[row * n + col] = sum;
}
