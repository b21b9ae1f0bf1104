#include <hip/hip_runtime.h>

// A finite E4M3 value: a sign, four bits of exponent and three of fraction.
__device__ float decode(unsigned char byte)
{
#if FIXED
    const int bias = 7;
#else
    const int bias = 8; // BUG
#endif
    int exponent = byte >> 3 & 15, fraction = byte & 7;
    float size = exponent ? ldexpf(8 + fraction, exponent - bias - 3) : ldexpf(fraction, -2 - bias);
    return byte & 128 ? -size : size;
}

// c = a b, for a and b in fp8.
__global__ void gemm(const unsigned char *a, const unsigned char *b, float *c, int m, int n, int k)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n)
        return;

    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += decode(a[row * k + i]) * decode(b[i * n + col]);
    c[row * n + col] = sum;
}
