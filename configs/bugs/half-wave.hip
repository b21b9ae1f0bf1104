#include <hip/hip_runtime.h>

// y = the sum of each row of x, one wave for each row.
__global__ void row_sum(const float *x, float *y, int cols)
{
    float sum = 0;
    for (int col = threadIdx.x; col < cols; col += warpSize)
        sum += x[blockIdx.x * cols + col];
#if FIXED
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
#else
    for (int distance = 16; distance > 0; distance /= 2) // BUG
#endif
        sum += __shfl_down(sum, distance);
    if (threadIdx.x == 0)
        y[blockIdx.x] = sum;
}
