#include <hip/hip_runtime.h>

// c = a b, where the rows of a start lda apart.
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k, int lda)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n)
        return;

#if FIXED
    const float *a_row = a + row * lda;
#else
    const float *a_row = a + row * k; // BUG
#endif
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a_row[i] * b[i * n + col];
    c[row * n + col] = sum;
}
