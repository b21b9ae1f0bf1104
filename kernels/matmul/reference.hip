#include <hiplens/reference/products.h>

using namespace hiplens;

__global__ void matmul_reference(const double *a, const double *b, double *c, double *magnitude,
                                 index_t m, index_t n, index_t k, bool transpose_lhs,
                                 bool transpose_rhs, double alpha, double beta)
{
    const auto lhs = [=](index_t matrix, index_t i, index_t p) {
        return a[matrix * m * k + (transpose_lhs ? p * m + i : i * k + p)];
    };
    const auto rhs = [=](index_t matrix, index_t p, index_t j) {
        return b[matrix * k * n + (transpose_rhs ? j * k + p : p * n + j)];
    };
    const auto store = [=](index_t matrix, index_t i, index_t j, double sum, double squares) {
        const index_t at = (matrix * m + i) * n + j;
        const double old = beta == 0 ? 0 : beta * c[at];
        c[at] = alpha * sum + old;
        magnitude[at] = fabs(c[at]) + sqrt(alpha * alpha * squares + old * old);
    };
    sum_products(m, n, k, lhs, rhs, store);
}
