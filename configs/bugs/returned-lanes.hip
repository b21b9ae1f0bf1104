#include <hip/hip_runtime.h>

// y[row] = the sum of a row of x, of at most 32 columns.
__global__ void row_sum(const float *x, float *y, int cols)
{
#if !FIXED
    if (threadIdx.x >= cols)
        return;
#endif
    float sum = threadIdx.x < cols ? x[blockIdx.x * cols + threadIdx.x] : 0;
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down(sum, step, 32); // BUG
    if (threadIdx.x == 0)
        y[blockIdx.x] = sum;
}
