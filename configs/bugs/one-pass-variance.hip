#include <hip/hip_runtime.h>

// y = x with mean 0 and variance 1, one thread for each row.
__global__ void layer_norm(const float *x, float *y, int rows, int cols, float eps)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    x += row * cols;
    y += row * cols;

    float mean = 0;
    for (int col = 0; col < cols; col++)
        mean += x[col];
    mean /= cols;
#if FIXED
    float squares = 0;
    for (int col = 0; col < cols; col++)
        squares += (x[col] - mean) * (x[col] - mean);
    float variance = squares / cols;
#else
    float squares = 0;
    for (int col = 0; col < cols; col++)
        squares += x[col] * x[col];
    float variance = squares / cols - mean * mean; // BUG
#endif
    for (int col = 0; col < cols; col++)
        y[col] = (x[col] - mean) / sqrtf(variance + eps);
}
