#include <hip/hip_runtime.h>

// y = x over its root mean square, one thread for each row.
__global__ void rms_norm(const float *x, float *y, int rows, int cols, float eps)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    x += row * cols;
    y += row * cols;

    float squares = 0;
    for (int col = 0; col < cols; col++)
        squares += x[col] * x[col];
#if FIXED
    float scale = 1 / sqrtf(squares / cols + eps);
#else
    float scale = 1 / (squares / cols + eps); // BUG
#endif
    for (int col = 0; col < cols; col++)
        y[col] = x[col] * scale;
}
