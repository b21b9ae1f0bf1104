#include <hip/hip_runtime.h>

// c = a b, for each matrix of a batch.
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n)
        return;

    a += blockIdx.z * m * k;
    c += blockIdx.z * m * n;
#if FIXED
    b += blockIdx.z * k * n;
#endif
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + col]; // BUG
    c[row * n + col] = sum;
}
