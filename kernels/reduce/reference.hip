#include "functions.h"

#include <hiplens/reference/team.h>

using namespace hiplens;

template <Function FN>
__global__ void reduce_reference(const double *x, double *y, double *magnitude, Axes rows,
                                 Axes columns, index_t row_count, index_t n)
{
    const Team team = Team::among(row_count);
    const index_t i = team.row;
    const double *row = x + rows.offset(i);
    const auto further = [](double a, double b) {
        return b != b || (FN == fn_max ? b > a : b < a) ? b : a;
    };
    double sum = 0, squares = 0, extreme = row[0];
    team.each(n, [&](index_t j) {
        const double term = row[columns.offset(j)];
        sum += term;
        squares += term * term;
        extreme = further(extreme, term);
    });
    const bool adds = FN == fn_sum || FN == fn_mean;
    if (adds) {
        sum = team.sum(sum);
        squares = team.sum(squares);
    } else {
        extreme = team.combine(extreme, further);
    }
    if (!team.leads())
        return;
    const double divisor = FN == fn_mean ? n : 1;
    y[i] = adds ? sum / divisor : extreme;
    magnitude[i] = fabs(y[i]) + (adds ? sqrt(squares) / divisor : 0);
}
