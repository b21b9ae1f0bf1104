#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#if FIXED
using Sum = float;
#else
using Sum = __half; // BUG
#endif

// c = a b, in f16.
__global__ void hgemm(const __half *a, const __half *b, __half *c, int m, int n, int k)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n)
        return;

    Sum sum = Sum(0.0f);
    for (int i = 0; i < k; i++)
        sum = Sum(float(sum) + float(a[row * k + i]) * float(b[i * n + col]));
    c[row * n + col] = __half(float(sum));
}
