#include <hiplens/reference/team.h>

using namespace hiplens;

__global__ void softmax_reference(const double *x, double *y, double *magnitude, Axes rows,
                                  Axes columns, index_t row_count, index_t n, double one_rounding)
{
    const Team team = Team::among(row_count);
    const index_t start = rows.offset(team.row);
    double peak = x[start], sum = 0;
    team.each(n, [&](index_t j) { peak = fmax(peak, x[start + columns.offset(j)]); });
    peak = team.combine(peak, [](double a, double b) { return fmax(a, b); });
    team.each(n, [&](index_t j) { sum += exp(x[start + columns.offset(j)] - peak); });
    sum = team.sum(sum);
    team.each(n, [&](index_t j) {
        const index_t at = start + columns.offset(j);
        y[at] = exp(x[at] - peak) / sum;
        // exp turns the rounding of its argument into a relative error.
        magnitude[at] = y[at] == 0 ? 0 : y[at] * (1 + (peak - x[at]) * one_rounding);
    });
}
