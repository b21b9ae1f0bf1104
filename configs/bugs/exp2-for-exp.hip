#include <hip/hip_runtime.h>

// The hardware has an instruction for exp2 and none for exp.
__device__ float fast_exp(float x)
{
#if FIXED
    return exp2f(x * 1.44269504f);
#else
    return exp2f(x); // BUG
#endif
}

// y = softmax(x), one thread for each row.
__global__ void softmax(const float *x, float *y, int rows, int cols)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    const float *in = x + row * cols;
    float peak = -INFINITY, sum = 0;
    for (int col = 0; col < cols; col++)
        peak = fmaxf(peak, in[col]);
    for (int col = 0; col < cols; col++)
        sum += fast_exp(in[col] - peak);
    for (int col = 0; col < cols; col++)
        y[row * cols + col] = fast_exp(in[col] - peak) / sum;
}
