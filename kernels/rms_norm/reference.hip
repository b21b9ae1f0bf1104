#include <hiplens/moments.h>

using namespace hiplens;

__global__ void rms_norm_reference(const double *x, const double *gamma, double *y,
                                   double *magnitude, Axes rows, Axes columns, index_t row_count,
                                   index_t n, Norm norm)
{
    if (thread_index() >= row_count)
        return;
    const index_t start = rows.offset(thread_index());
    double squares = 0;
    for (index_t j = 0; j < n; j++) {
        const double value = x[start + columns.offset(j)];
        squares += value * value;
    }
    const double rms = sqrt(squares / n + norm.eps);
    for (index_t j = 0; j < n; j++) {
        const index_t at = start + columns.offset(j);
        y[at] = x[at] / rms * (gamma ? gamma[j] : 1);
        magnitude[at] = fabs(y[at]) + norm.overflow(squares); // nothing cancels
    }
}
