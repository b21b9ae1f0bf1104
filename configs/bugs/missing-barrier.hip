#include <hip/hip_runtime.h>

// c = a b, through tiles in shared memory.
template <int TILE>
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = col < n && start + y < k ? b[(start + y) * n + col] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x]; // BUG: no barrier follows
#if FIXED
        __syncthreads();
#endif
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}
