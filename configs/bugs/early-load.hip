#include <hip/hip_runtime.h>

// y = max(x, 0)
__global__ void relu(const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if FIXED
    float value = i < n ? x[i] : 0;
#else
    float value = x[i]; // BUG
#endif
    if (i < n)
        y[i] = fmaxf(value, 0);
}
