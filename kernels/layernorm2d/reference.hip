#include <hiplens/moments.h>

using namespace hiplens;

// A tensor that the case lacks is a null pointer.
struct Inputs {
    const double *x, *x_bias, *x_residual, *gamma, *beta, *sm_scale;
};

struct Output {
    double *value, *magnitude;

    __device__ void set(index_t at, double want, double size) const
    {
        if (value) {
            value[at] = want;
            magnitude[at] = size;
        }
    }
};

// Scales a row of y so that its largest element is `limit`.
__device__ void quantize(Output y, Output y_scale, const Team &team, index_t n, double limit)
{
    const index_t start = team.row * n;
    const auto greater = [](double a, double b) { return b > a || b != b ? b : a; };
    double peak = 0, magnitude = 0;
    team.each(n, [&](index_t j) {
        peak = greater(peak, fabs(y.value[start + j]));
        magnitude = fmax(magnitude, y.magnitude[start + j]);
    });
    peak = team.combine(peak, greater);
    magnitude = team.combine(magnitude, greater);
    if (team.leads())
        y_scale.set(team.row, peak / limit, magnitude / limit);
    const double gain = peak == 0 ? 0 : limit / peak;
    team.each(n, [&](index_t j) {
        y.set(start + j, y.value[start + j] * gain, y.magnitude[start + j] * gain);
    });
}

__global__ void layernorm2d_reference(Inputs in, Output y, Output y_residual, Output y_scale,
                                      Output mean, Output inv_std, index_t m, index_t n, Norm norm,
                                      double limit)
{
    const Team team = Team::among(m);
    const index_t i = team.row;
    const auto bias = [&](index_t j) { return in.x_bias ? in.x_bias[j] : 0; };
    const auto residual = [&](index_t j) { return in.x_residual ? in.x_residual[i * n + j] : 0; };
    const auto v = [&](index_t j) { return in.x[i * n + j] + bias(j) + residual(j); };
    // With two adds, the first one's rounding stays when the second cancels.
    const auto lost = [&](index_t j) { return in.x_bias ? fabs(residual(j)) : 0; };

    Moments row = moments(n, norm, v, team);
    if (in.x_bias) {
        double all_lost = 0;
        team.each(n, [&](index_t j) { all_lost += lost(j); });
        row.mean_magnitude += team.sum(all_lost) / n / sqrt(double(n));
    }
    if (team.leads()) {
        mean.set(i, row.mean, row.mean_magnitude + row.overflow);
        // The adds round each element, which moves the deviation by a share of the mean.
        inv_std.set(i, row.inv_std,
                    row.inv_std * (1 + row.mean_magnitude * row.inv_std) + row.overflow);
    }

    team.each(n, [&](index_t j) {
        const double smooth = in.sm_scale ? in.sm_scale[j] : 1;
        const double z = row.normalize(v(j)) * in.gamma[j] + in.beta[j];
        const double size =
            (row.magnitude(v(j)) + lost(j) * row.inv_std) * fabs(in.gamma[j]) + fabs(in.beta[j]);
        y.set(i * n + j, z * smooth, size * fabs(smooth) + row.overflow);
        y_residual.set(i * n + j, v(j), fabs(v(j)) + lost(j));
    });
    if (y_scale.value)
        quantize(y, y_scale, team, n, limit);
}
