#include <hiplens/moments.h>

using namespace hiplens;

// x as [outer, channels, inner], with n elements in a channel.
struct Batch {
    index_t channels, inner, n;

    __device__ index_t offset(index_t channel, index_t j) const
    {
        return (j / inner * channels + channel) * inner + j % inner;
    }

    __device__ Moments statistics(const double *x, const Team &team, Norm norm) const
    {
        return moments(n, norm, [&](index_t j) { return x[offset(team.row, j)]; }, team);
    }
};

__global__ void batch_norm_reference(const double *x, const double *gamma, const double *beta,
                                     const double *mean, const double *var, double *y,
                                     double *magnitude, Batch batch, bool training, Norm norm)
{
    const Team team = Team::among(batch.channels);
    const index_t c = team.row;
    const double centre = mean ? mean[c] : 0, variance = var ? var[c] : 1;
    const Moments running = {centre, variance, 1 / sqrt(variance + norm.eps), fabs(centre), 0};
    const Moments channel = training ? batch.statistics(x, team, norm) : running;
    const double scale = gamma ? gamma[c] : 1, shift = beta ? beta[c] : 0;
    team.each(batch.n, [&](index_t j) {
        const index_t at = batch.offset(c, j);
        y[at] = channel.normalize(x[at]) * scale + shift;
        magnitude[at] = channel.magnitude(x[at]) * fabs(scale) + fabs(shift) + channel.overflow;
    });
}

__global__ void running_reference(const double *x, const double *mean, const double *var,
                                  double *new_mean, double *mean_magnitude, double *new_var,
                                  double *var_magnitude, Batch batch, double momentum, Norm norm)
{
    const Team team = Team::among(batch.channels);
    const index_t c = team.row;
    const Moments channel = batch.statistics(x, team, norm);
    if (!team.leads())
        return;
    new_mean[c] = (1 - momentum) * mean[c] + momentum * channel.mean;
    new_var[c] = (1 - momentum) * var[c] + momentum * channel.variance;
    mean_magnitude[c] =
        (1 - momentum) * fabs(mean[c]) + momentum * channel.mean_magnitude + channel.overflow;
    var_magnitude[c] =
        (1 - momentum) * fabs(var[c]) + momentum * channel.variance_magnitude() + channel.overflow;
}
