#include <hip/hip_runtime.h>

// c = a b, eight terms at a time. The rows of a are padded to a multiple of eight.
__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k, int lda)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n)
        return;

    float sum = 0;
    for (int first = 0; first < k; first += 8) {
        for (int i = first; i < first + 8; i++) {
            float weight = i < k ? b[i * n + col] : 0;
#if FIXED
            sum += (i < k ? a[row * lda + i] : 0) * weight;
#else
            sum += a[row * lda + i] * weight; // BUG
#endif
        }
    }
    c[row * n + col] = sum;
}
