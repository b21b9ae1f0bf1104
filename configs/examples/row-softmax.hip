#include <hip/hip_fp16.h>
#include <hiplens/reduce.h>

// A reference gets every tensor as packed doubles, and only has to be plainly right.
__global__ void softmax_reference(const double *x, double *y, int rows, int cols)
{
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    x += size_t(row) * cols, y += size_t(row) * cols;
    double most = x[0], sum = 0;
    for (int col = 0; col < cols; col++)
        most = fmax(most, x[col]);
    for (int col = 0; col < cols; col++)
        sum += exp(x[col] - most);
    for (int col = 0; col < cols; col++)
        y[col] = exp(x[col] - most) / sum;
}

// One block for each row.
__global__ void softmax(const __half *x, __half *y, int cols)
{
    x += size_t(blockIdx.x) * cols, y += size_t(blockIdx.x) * cols;
    float most = -INFINITY, sum = 0;
    for (int col = threadIdx.x; col < cols; col += blockDim.x)
        most = fmaxf(most, __half2float(x[col]));
    most = hiplens::block_reduce(most, hiplens::Max());
    for (int col = threadIdx.x; col < cols; col += blockDim.x)
        sum += expf(__half2float(x[col]) - most);
    sum = hiplens::block_reduce(sum, hiplens::Sum());
    for (int col = threadIdx.x; col < cols; col += blockDim.x)
        y[col] = __float2half(expf(__half2float(x[col]) - most) / sum);
}
