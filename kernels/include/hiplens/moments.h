// For the references of the norms: a row's statistics in double, and how rounding errors in them
// reach the result. A magnitude is what the unit roundoff is multiplied by in the derived bound.
#pragma once

#include <hiplens/reference/team.h>

namespace hiplens
{

struct Norm {
    double eps;
    double range; // the greatest value of the type that a kernel computes in

    // A magnitude past that range tells hiplens that no kernel could get the element right.
    __device__ double overflow(double sum) const
    {
        return sum <= range ? 0 : sum;
    }
};

struct Moments {
    double mean;
    double variance;
    double inv_std;
    double mean_magnitude; // that of any sum: its size, plus the root of its terms' squares
    double overflow;       // 0, unless the sums are past a kernel's range

    __device__ double normalize(double value) const
    {
        return (value - mean) * inv_std;
    }

    // The mean's error does not shrink when the subtraction cancels, and inv_std then scales it.
    __device__ double magnitude(double value) const
    {
        return (fabs(value - mean) + mean_magnitude) * inv_std;
    }

    // A mean that is out by d adds d^2 to the variance. In f32, d is about 2^-22 of its magnitude.
    __device__ double variance_magnitude() const
    {
        return variance + 0x1p-20 * mean_magnitude * mean_magnitude;
    }
};

// Of element(0) to element(count - 1). Without a team, one thread reads them all.
template <typename Element>
__device__ Moments moments(index_t count, Norm norm, Element element, Team team = {})
{
    double sum = 0, squares = 0, deviations = 0;
    team.each(count, [&](index_t i) { sum += element(i); });
    sum = team.sum(sum);
    const double mean = sum / count;
    team.each(count, [&](index_t i) {
        const double value = element(i);
        squares += value * value;
        deviations += (value - mean) * (value - mean);
    });
    squares = team.sum(squares);
    deviations = team.sum(deviations);
    const double variance = deviations / count;
    return {mean, variance, 1 / sqrt(variance + norm.eps), fabs(mean) + sqrt(squares) / count,
            norm.overflow(fmax(deviations, fabs(sum)))};
}

} // namespace hiplens
