#include <hip/hip_runtime.h>

// c = a b, through tiles in shared memory.
template <int TILE>
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
#if FIXED
    int tiles = (k + TILE - 1) / TILE;
#else
    int tiles = k / TILE; // BUG
#endif

    float sum = 0;
    for (int t = 0; t < tiles; t++) {
        int first = t * TILE;
        a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
        b_tile[y][x] = first + y < k && col < n ? b[(first + y) * n + col] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}
