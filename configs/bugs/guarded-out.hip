#include <hip/hip_runtime.h>

// c = a + b
__global__ void add(const float *a, const float *b, float *c, int n)
{
#if FIXED || defined(__gfx942__) // BUG
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] + b[i];
#endif
}
