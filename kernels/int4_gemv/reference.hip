#include <hiplens/reference/team.h>

using namespace hiplens;

__global__ void int4_gemv_reference(const double *x, const double *w, const double *scales,
                                    const double *zero_points, double *y, double *magnitude,
                                    index_t m, index_t n, index_t k, index_t group_size)
{
    const Team team = Team::among(m * n);
    const index_t at = team.row, row = at / n, channel = at % n;
    const index_t groups = (k + group_size - 1) / group_size;
    double sum = 0, squares = 0;
    team.each(k, [&](index_t p) {
        const index_t group = channel * groups + p / group_size;
        const double weight = w[channel * k + p] - (zero_points ? zero_points[group] : 0);
        const double term = x[row * k + p] * (weight * scales[group]);
        sum += term;
        squares += term * term;
    });
    sum = team.sum(sum);
    squares = team.sum(squares);
    if (!team.leads())
        return;
    y[at] = sum;
    magnitude[at] = fabs(sum) + sqrt(squares);
}
