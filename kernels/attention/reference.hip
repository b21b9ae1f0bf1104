#include "problem.h"

#include <hiplens/reference/attend.h>

using namespace hiplens;

// A thread for each query.
__global__ void attention_reference(const double *q, const double *k, const double *v, double *o,
                                    double *magnitude, index_t batch, Problem problem, double scale,
                                    double coarseness)
{
    const index_t row = thread_index(), dim = problem.head_dim;
    if (row >= batch * problem.heads * problem.queries)
        return;
    const index_t seen = problem.visible(row % problem.queries);
    const index_t kv_start = problem.kv_start(row / problem.queries);
    const auto key = [=](index_t j) { return k + kv_start + j * dim; };
    const auto value = [=](index_t j) { return v + kv_start + j * dim; };
    const Attention attention = {dim, problem.keys, scale, 1, coarseness};
    attention.attend(q + row * dim, seen, key, value, o + row * dim, magnitude + row * dim);
}
