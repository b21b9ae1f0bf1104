#include <hiplens/moments.h>

using namespace hiplens;

__global__ void instance_norm_reference(const double *x, const double *gamma, const double *beta,
                                        double *y, double *magnitude, index_t row_count, index_t n,
                                        index_t channels, bool flat, Norm norm)
{
    const Team team = Team::among(row_count);
    const index_t start = team.row * n;
    const Moments instance = moments(n, norm, [&](index_t j) { return x[start + j]; }, team);
    team.each(n, [&](index_t j) {
        const index_t at = start + j, channel = (flat ? at : team.row) % channels;
        const double scale = gamma ? gamma[channel] : 1, shift = beta ? beta[channel] : 0;
        y[at] = instance.normalize(x[at]) * scale + shift;
        magnitude[at] = instance.magnitude(x[at]) * fabs(scale) + fabs(shift) + instance.overflow;
    });
}
