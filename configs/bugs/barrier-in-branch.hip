#include <hip/hip_runtime.h>

// y[row] = the sum of a row of x, of at most 256 columns.
__global__ void row_sum(const float *x, float *y, int cols)
{
    __shared__ float parts[256];
    int i = threadIdx.x;
#if FIXED
    parts[i] = i < cols ? x[blockIdx.x * cols + i] : 0;
    __syncthreads();
#else
    parts[i] = 0;
    if (i < cols) {
        parts[i] = x[blockIdx.x * cols + i];
        __syncthreads(); // BUG
    }
#endif
    for (int step = 128; step > 0; step /= 2) {
        if (i < step)
            parts[i] += parts[i + step];
        __syncthreads();
    }
    if (i == 0)
        y[blockIdx.x] = parts[0];
}
