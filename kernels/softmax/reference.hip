#include <hiplens/indices.h>

using namespace hiplens;

__global__ void softmax_reference(const double *x, double *y, double *magnitude, Axes rows,
                                  Axes columns, index_t row_count, index_t n, double one_rounding)
{
    if (thread_index() >= row_count)
        return;
    const index_t start = rows.offset(thread_index());
    double peak = x[start], sum = 0;
    for (index_t j = 0; j < n; j++)
        peak = fmax(peak, x[start + columns.offset(j)]);
    for (index_t j = 0; j < n; j++)
        sum += exp(x[start + columns.offset(j)] - peak);
    for (index_t j = 0; j < n; j++) {
        const index_t at = start + columns.offset(j);
        y[at] = exp(x[at] - peak) / sum;
        // exp turns the rounding of its argument into a relative error.
        magnitude[at] = y[at] == 0 ? 0 : y[at] * (1 + (peak - x[at]) * one_rounding);
    }
}
