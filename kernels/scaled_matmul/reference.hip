#include <hiplens/reference/products.h>

using namespace hiplens;

__global__ void scaled_matmul_reference(const double *a, const double *a_scale, const double *b,
                                        const double *b_scale, double *c, double *magnitude,
                                        index_t m, index_t n, index_t k)
{
    const auto lhs = [=](index_t, index_t i, index_t p) {
        return a[i * k + p] * a_scale[(i * k + p) / 32];
    };
    const auto rhs = [=](index_t, index_t p, index_t j) {
        return b[j * k + p] * b_scale[(j * k + p) / 32];
    };
    const auto store = [=](index_t, index_t i, index_t j, double sum, double squares) {
        c[i * n + j] = sum;
        magnitude[i * n + j] = fabs(sum) + sqrt(squares);
    };
    sum_products(m, n, k, lhs, rhs, store);
}
