#include <hip/hip_runtime.h>

// y = the sum of each row of x. Each block along the grid's x takes 50 columns.
__global__ void row_sum(const float *x, float *y, int rows, int cols)
{
    int row = blockIdx.y * blockDim.x + threadIdx.x, first = blockIdx.x * 50;
    if (row >= rows)
        return;

    float part = 0;
    for (int col = first; col < min(first + 50, cols); col++)
        part += x[row * cols + col];
#if FIXED
    atomicAdd(&y[row], part);
#else
    y[row] = part; // BUG
#endif
}
