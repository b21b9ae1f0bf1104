#include <hiplens/moments.h>

using namespace hiplens;

__global__ void instance_norm_reference(const double *x, const double *gamma, const double *beta,
                                        double *y, double *magnitude, index_t row_count, index_t n,
                                        index_t channels, bool flat, Norm norm)
{
    if (thread_index() >= row_count)
        return;
    const index_t start = thread_index() * n;
    const Moments instance = moments(n, norm, [&](index_t j) { return x[start + j]; });
    for (index_t at = start; at < start + n; at++) {
        const index_t channel = (flat ? at : at / n) % channels;
        const double scale = gamma ? gamma[channel] : 1, shift = beta ? beta[channel] : 0;
        y[at] = instance.normalize(x[at]) * scale + shift;
        magnitude[at] = instance.magnitude(x[at]) * fabs(scale) + fabs(shift) + instance.overflow;
    }
}
