// A thread for each element of the result, which reads every term from global memory.
#include "conv.h"

template <typename T, typename Out>
__global__ void conv_direct(const T *a, const T *b, Out *result, const Out *d, const Out *bias,
                            Problem problem, Factors factors)
{
    using Sum = value_t<T>;
    problem.use_static_sizes();
    store_each<Sum>(problem, factors, d, bias, result, [&](unsigned group, Index i, Index j, i64) {
        const auto a_view = view_a(problem, a + group * problem.a.group);
        const auto b_view = view_b(problem, b + group * problem.b.group);
        const auto a_row = a_view.row(i);
        const auto b_row = b_view.row(j);
        Sum sum = 0;
        for (Index p = 0; p < a_view.columns.size(); p++) {
            const auto in_a = a_view.column(p);
            const auto in_b = b_view.column(p);
            if (a_view.contains(a_row, in_a) && b_view.contains(b_row, in_b))
                sum += value(a_view.element(a_row, in_a)) * value(b_view.element(b_row, in_b));
        }
        return sum;
    });
}
