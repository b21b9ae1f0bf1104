// A row that the threads of a block work on together. Norms and softmax pass over a row several
// times, and holding it in registers makes that one read of memory.
//
//     const auto row = hold_row(n, [=](index_t column) { return load_vector<8>(x + column); });
//     const float total = row.sum([](float value) { return value; });
//     row.each([=](Vector<float, 8> v, index_t column) { store_vector(y + column, v * total); });
#pragma once

#include <hiplens/indices.h>
#include <hiplens/reduce.h>
#include <hiplens/vectors.h>

namespace hiplens
{

// The vectors that each thread holds. What a longer row has past them is read again in each pass.
constexpr int held_vectors = 4;

// read(column) gives the Vector that starts there. Its width divides the length, which is not 0.
template <typename Read> struct Row {
    using Values = decltype((*static_cast<const Read *>(nullptr))(index_t()));
    using A = typename Values::Element;

    index_t length;
    Read read;
    Values held[held_vectors];

    // Where this thread's kth vector starts: neighbouring threads take neighbouring vectors.
    __device__ static index_t column(index_t k)
    {
        return (k * blockDim.x + threadIdx.x) * Values::width;
    }

    // Past the row's end a thread holds the last vector again, and `each` leaves it out. A branch
    // around each read would make it wait for the one before.
    __device__ index_t held_column(int k) const
    {
        return column(k) < length ? column(k) : length - Values::width;
    }

    // Calls visit(values, column) for each of this thread's vectors.
    template <typename Visit> __device__ __forceinline__ void each(Visit visit) const
    {
#pragma unroll
        for (int k = 0; k < held_vectors; k++)
            if (column(k) < length)
                visit(held[k], column(k));
#pragma unroll 1
        for (index_t k = held_vectors; column(k) < length; k++)
            visit(read(column(k)), column(k));
    }

    // Combines term(element) over the whole row. Every thread calls it and gets the result.
    template <typename Combine, typename Term>
    __device__ __forceinline__ A reduce(Combine combine, A identity, Term term) const
    {
        A result = identity;
        each([&](const Values &values, index_t) {
#pragma unroll
            for (int i = 0; i < Values::width; i++)
                result = combine(result, term(values.at[i]));
        });
        return block_reduce(result, combine);
    }

    template <typename Term> __device__ __forceinline__ A sum(Term term) const
    {
        return reduce(Sum(), A(0), term);
    }

    __device__ __forceinline__ A mean() const
    {
        return sum([](A value) { return value; }) / A(length);
    }

    // From deviations: mean(x^2) - mean(x)^2 would save a pass, but cancels when the mean is large.
    __device__ __forceinline__ A variance(A mean) const
    {
        return sum([=](A value) { return (value - mean) * (value - mean); }) / A(length);
    }

    // The row of change(values, column), held in its turn.
    template <typename Change> __device__ __forceinline__ auto map(Change change) const
    {
        const auto changed = [change, read = read](index_t at) { return change(read(at), at); };
        Row<decltype(changed)> result = {length, changed};
#pragma unroll
        for (int k = 0; k < held_vectors; k++)
            result.held[k] = change(held[k], held_column(k));
        return result;
    }
};

template <typename Read> __device__ __forceinline__ Row<Read> hold_row(index_t length, Read read)
{
    Row<Read> row = {length, read};
#pragma unroll
    for (int k = 0; k < held_vectors; k++)
        row.held[k] = read(row.held_column(k));
    return row;
}

// Where a column is within its row. Only a contiguous row is read in vectors.
template <int WIDTH> __device__ inline index_t column_offset(const Axes &columns, index_t column)
{
    return WIDTH > 1 ? column : columns.offset(column);
}

} // namespace hiplens
