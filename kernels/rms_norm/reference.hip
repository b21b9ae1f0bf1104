#include <hiplens/moments.h>

using namespace hiplens;

__global__ void rms_norm_reference(const double *x, const double *gamma, double *y,
                                   double *magnitude, Axes rows, Axes columns, index_t row_count,
                                   index_t n, Norm norm)
{
    const Team team = Team::among(row_count);
    const index_t start = rows.offset(team.row);
    double squares = 0;
    team.each(n, [&](index_t j) {
        const double value = x[start + columns.offset(j)];
        squares += value * value;
    });
    squares = team.sum(squares);
    const double rms = sqrt(squares / n + norm.eps);
    team.each(n, [&](index_t j) {
        const index_t at = start + columns.offset(j);
        y[at] = x[at] / rms * (gamma ? gamma[j] : 1);
        magnitude[at] = fabs(y[at]) + norm.overflow(squares); // nothing cancels
    });
}
