#include <hip/hip_runtime.h>

// y = max(x, 0)
__global__ void relu(const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if FIXED
    if (i >= n)
        return;
#endif
    y[i] = fmaxf(x[i], 0); // BUG
}
