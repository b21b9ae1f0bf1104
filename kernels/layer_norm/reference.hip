#include <hiplens/moments.h>

using namespace hiplens;

__global__ void layer_norm_reference(const double *x, const double *gamma, const double *beta,
                                     double *y, double *magnitude, Axes rows, Axes columns,
                                     index_t row_count, index_t n, Norm norm)
{
    const Team team = Team::among(row_count);
    const index_t start = rows.offset(team.row);
    const Moments row =
        moments(n, norm, [&](index_t j) { return x[start + columns.offset(j)]; }, team);
    team.each(n, [&](index_t j) {
        const index_t at = start + columns.offset(j);
        const double scale = gamma ? gamma[j] : 1, shift = beta ? beta[j] : 0;
        y[at] = row.normalize(x[at]) * scale + shift;
        magnitude[at] = row.magnitude(x[at]) * fabs(scale) + fabs(shift) + row.overflow;
    });
}
