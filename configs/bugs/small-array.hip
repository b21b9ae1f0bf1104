#include <hip/hip_runtime.h>

// y[row] = the sum of a row of x. Each group of 32 threads leaves its part in shared memory.
__global__ void row_sum(const float *x, float *y, int cols)
{
    __shared__ float parts[FIXED ? 8 : 4];
    float sum = 0;
    for (int col = threadIdx.x; col < cols; col += blockDim.x)
        sum += x[blockIdx.x * cols + col];
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_xor(sum, step, 32);
    if (threadIdx.x % 32 == 0)
        parts[threadIdx.x / 32] = sum; // BUG
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int group = 1; group < blockDim.x / 32; group++)
            sum += parts[group];
        y[blockIdx.x] = sum;
    }
}
