#include <hip/hip_runtime.h>

// y = x transposed, through shared memory so that both the loads and the stores coalesce.
template <int TILE> __global__ void transpose(const float *x, float *y, int rows, int cols)
{
    __shared__ float tile[TILE][TILE + 1];
    int row = blockIdx.y * TILE + threadIdx.y, col = blockIdx.x * TILE + threadIdx.x;
    tile[threadIdx.y][threadIdx.x] = row < rows && col < cols ? x[row * cols + col] : 0;
    __syncthreads();

    row = blockIdx.y * TILE + threadIdx.x;
    col = blockIdx.x * TILE + threadIdx.y;
    if (row < rows && col < cols)
#if FIXED
        y[col * rows + row] = tile[threadIdx.x][threadIdx.y];
#else
        y[col * rows + row] = tile[threadIdx.y][threadIdx.x]; // BUG
#endif
}
