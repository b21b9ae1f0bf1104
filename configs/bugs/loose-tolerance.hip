#include <hip/hip_runtime.h>

// y = softmax(x), one thread for each row.
__global__ void softmax(const float *x, float *y, int rows, int cols)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    x += row * cols;
    y += row * cols;

    float peak = x[0];
    for (int col = 1; col < cols; col++)
        peak = fmaxf(peak, x[col]);

    float sum = 0;
    for (int col = 0; col < cols; col++)
        sum += expf(x[col] - peak);
    for (int col = 0; col < cols; col++)
        y[col] = expf(x[col] - peak) / sum;
}
