#include <hiplens/formats.h>
#include <hiplens/gemm.h>
#include <hiplens/indices.h>
#include <hiplens/moments.h>
#include <hiplens/reduce.h>
#include <hiplens/rows.h>
#include <hiplens/sizes.h>
#include <hiplens/vectors.h>

#ifdef BROKEN
#error this does not compile
#endif

__global__ void sum_reference(const double *x, double *y, int rows, int columns)
{
    const hiplens::index_t row = hiplens::thread_index();
    if (row >= rows)
        return;
    y[row] = 0;
    for (int column = 0; column < columns; column++)
        y[row] += x[row * columns + column];
}

// `fault` is 1 to drop a column, 2 to race and 3 to crash.
__global__ void sum(const hiplens::bf16 *x, float *y, int columns, int fault)
{
    float total = 0;
    for (int column = threadIdx.x; column < HIPLENS_SIZE(columns) - (fault == 1); column += 64)
        total += hiplens::load(x, blockIdx.x * columns + column);
    total = hiplens::block_reduce(total, hiplens::Sum());
    if (fault == 2)
        y[0] = total;
    if (threadIdx.x == 0)
        y[fault == 3 ? size_t(1) << 40 : blockIdx.x] = total;
}
