#include "epilogue.h"

#include <hiplens/reference/products.h>

__device__ double activate(int activation, double x)
{
    switch (activation) {
    case activation_relu:
        return x <= 0 ? 0 : x;
    case activation_gelu_tanh:
        return x / (1 + exp(-2 * root_2_over_pi * (x + 0.044715 * x * x * x)));
    case activation_silu:
        return x / (1 + exp(-x));
    default:
        return x;
    }
}

__global__ void fused_matmul_reference(const double *a, const double *b, double *c,
                                       double *magnitude, index_t m, index_t n, index_t k,
                                       Strides a_strides, Strides b_strides, const double *a_scale,
                                       const double *b_scale, Strides a_scale_strides,
                                       Strides b_scale_strides,
                                       Epilogue<double, double, double> epilogue)
{
    const auto lhs = [&](index_t matrix, index_t row, index_t p) {
        return a[a_strides.at(matrix, row, p)] *
               factor(a_scale, a_scale_strides.at(matrix, row, p / scale_block));
    };
    const auto rhs = [&](index_t matrix, index_t p, index_t column) {
        return b[b_strides.at(matrix, p, column)] *
               factor(b_scale, b_scale_strides.at(matrix, column, p / scale_block));
    };
    const auto store = [&](index_t matrix, index_t row, index_t column, double sum,
                           double squares) {
        const index_t at = (matrix * m + row) * n + column;
        const double alpha = epilogue.alpha * factor(epilogue.alpha_scale, column);
        const double old =
            epilogue.beta == 0 ? 0 : epilogue.beta * factor(epilogue.c_scale, 0) * c[at];
        const double bias = epilogue.bias ? epilogue.bias[column] : 0;
        const double before = alpha * sum + old + bias, out_scale = factor(epilogue.out_scale, 0);
        c[at] = activate(epilogue.activation, before) * out_scale;
        // The slopes of gelu and silu stay below 1.13.
        const double slope = epilogue.activation > activation_relu ? 1.13 : 1;
        magnitude[at] = slope * fabs(out_scale) *
                        (fabs(before) + sqrt(alpha * alpha * squares + old * old + bias * bias));
    };
    sum_products(m, n, k, lhs, rhs, store);
}
