#include <hip/hip_runtime.h>

struct Four {
    float values[4];
};

// y = sigmoid(x), four columns for each thread.
__global__ void sigmoid(const float *x, float *y, int rows, int cols)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
    if (row >= rows || col >= cols)
        return;

    Four four = {};
    for (int i = 0; i < 4 && col + i < cols; i++)
        four.values[i] = 1 / (1 + expf(-x[row * cols + col + i]));
#if FIXED
    for (int i = 0; i < 4 && col + i < cols; i++)
        y[row * cols + col + i] = four.values[i];
#else
    *(Four *)(y + row * cols + col) = four; // BUG
#endif
}
