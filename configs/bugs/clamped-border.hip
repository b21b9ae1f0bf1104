#include <hip/hip_runtime.h>

// The full convolution of an image with a 3 x 3 filter.
__global__ void convolve(const float *x, const float *filter, float *y, int rows, int cols)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows + 2 || col >= cols + 2)
        return;

    float sum = 0;
    for (int tap = 0; tap < 9; tap++) {
        int i = row - tap / 3, j = col - tap % 3;
#if FIXED
        if (i < 0 || i >= rows || j < 0 || j >= cols)
            continue;
#else
        i = min(max(i, 0), rows - 1), j = min(max(j, 0), cols - 1); // BUG
#endif
        sum += x[i * cols + j] * filter[tap];
    }
    y[row * (cols + 2) + col] = sum;
}
