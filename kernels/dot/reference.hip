#include <hiplens/reference/team.h>

using namespace hiplens;

__global__ void dot_reference(const double *a, const double *b, double *c, double *magnitude,
                              index_t n)
{
    const Team team = Team::among(1);
    double sum = 0, squares = 0;
    team.each(n, [&](index_t i) {
        const double term = a[i] * b[i];
        sum += term;
        squares += term * term;
    });
    sum = team.sum(sum);
    squares = team.sum(squares);
    if (team.leads()) {
        *c = sum;
        *magnitude = fabs(sum) + sqrt(squares);
    }
}
