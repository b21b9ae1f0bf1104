#include <hip/hip_runtime.h>

// c = a b in 8-bit integers, where the rows of a start lda apart.
__global__ void gemm(const signed char *a, const signed char *b, int *c, int m, int n, int k,
                     int lda)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n)
        return;

#if FIXED
    long long start = (long long)row * lda;
#else
    int start = unsigned(row) * lda; // BUG
#endif
    int sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[start + i] * b[i * n + col];
    c[row * n + col] = sum;
}
