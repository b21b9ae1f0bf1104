// For the references of attention: one query's output in double, and its magnitude.
#pragma once

#include <hiplens/indices.h>

namespace hiplens
{

// The scores of a few keys. Keys are taken in runs, since a GPU is slow to reach the query and the
// output, which differ from thread to thread, and each access then serves the whole run.
struct Scores {
    static constexpr int run = 8;
    double sums[run] = {}, squares[run] = {};

    // Of keys `first` onwards. Past the last of the `seen`, that one is repeated.
    template <typename Key>
    __device__ Scores(const double *q, index_t dim, Key key, index_t first, index_t seen)
    {
        const double *keys[run];
        for (int i = 0; i < run; i++)
            keys[i] = key(first + i < seen ? first + i : seen - 1);
#pragma unroll 1
        for (index_t d = 0; d < dim; d++)
            for (int i = 0; i < run; i++) {
                const double term = q[d] * keys[i][d];
                sums[i] += term;
                squares[i] += term * term;
            }
    }
};

struct Attention {
    index_t dim;
    index_t most_keys; // that any query of the case sees
    double scale;      // of a score
    double value_scale;
    // How many times worse than the rest of its arithmetic a kernel may round each weight.
    double coarseness;

    // key(j) and value(j) point to `dim` elements, for each j below `seen`.
    template <typename Key, typename Value>
    __device__ void attend(const double *q, index_t seen, Key key, Value value, double *o,
                           double *magnitude) const
    {
        for (index_t d = 0; d < dim; d++)
            o[d] = magnitude[d] = 0;
        if (seen == 0)
            return;

        double peak = nan(""); // which fmax ignores
        for (index_t first = 0; first < seen; first += Scores::run)
            for (const double sum : Scores(q, dim, key, first, seen).sums)
                peak = fmax(peak, scale * sum);

        // The bound multiplies a magnitude by at least 4 sqrt(terms), which suits a sum over them
        // all. A score sums only dim terms, and a weight is rounded once.
        const double terms = most_keys + dim + 4;
        const double of_score = sqrt((dim + 4) / terms), of_weight = coarseness / sqrt(terms);
        double total = 0, total_squares = 0;
        for (index_t first = 0; first < seen; first += Scores::run) {
            const Scores scores(q, dim, key, first, seen);
            const int count = seen - first < Scores::run ? seen - first : Scores::run;
            double weights[Scores::run], errors[Scores::run];
            const double *values[Scores::run];
#pragma unroll 1
            for (int i = 0; i < count; i++) {
                const double size = fabs(scale) * (fabs(scores.sums[i]) + sqrt(scores.squares[i]));
                const double weight = weights[i] = exp(scale * scores.sums[i] - peak);
                // exp turns a score's error into a relative error of its weight. Below 2^-14, an
                // f16 weight is subnormal and its error stops shrinking.
                errors[i] = (weight == 0 ? 0 : weight * (1 + of_score * size)) +
                            of_weight * fmax(weight, 0x1p-14);
                total += weight;
                total_squares += errors[i] * errors[i];
                values[i] = value(first + i);
            }
#pragma unroll 1
            for (index_t d = 0; d < dim; d++) {
                double sum = o[d], squares = magnitude[d];
                for (int i = 0; i < Scores::run && i < count; i++) {
                    const double element = value_scale * values[i][d];
                    sum += weights[i] * element;
                    squares += errors[i] * element * errors[i] * element;
                }
                o[d] = sum;
                magnitude[d] = squares;
            }
        }
        for (index_t d = 0; d < dim; d++) {
            o[d] /= total;
            magnitude[d] =
                fabs(o[d]) * (1 + sqrt(total_squares) / total) + sqrt(magnitude[d]) / total;
        }
    }
};

} // namespace hiplens
