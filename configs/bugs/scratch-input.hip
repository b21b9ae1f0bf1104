#include <hip/hip_runtime.h>

// c = a + b
__global__ void add(float *a, const float *b, float *c, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
#if FIXED
        c[i] = a[i] + b[i];
#else
        c[i] = a[i] += b[i]; // BUG
#endif
}
