#include "functions.h"

#include <hiplens/indices.h>

using namespace hiplens;

template <Function FN>
__global__ void reduce_reference(const double *x, double *y, double *magnitude, Axes rows,
                                 Axes columns, index_t row_count, index_t n)
{
    const index_t i = thread_index();
    if (i >= row_count)
        return;
    const double *row = x + rows.offset(i);
    double sum = 0, squares = 0, extreme = row[0];
    for (index_t j = 0; j < n; j++) {
        const double term = row[columns.offset(j)];
        sum += term;
        squares += term * term;
        if (term != term || (FN == fn_max ? term > extreme : term < extreme))
            extreme = term;
    }
    const bool adds = FN == fn_sum || FN == fn_mean;
    const double divisor = FN == fn_mean ? n : 1;
    y[i] = adds ? sum / divisor : extreme;
    magnitude[i] = fabs(y[i]) + (adds ? sqrt(squares) / divisor : 0);
}
