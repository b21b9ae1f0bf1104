#include "cache.h"

#include <hiplens/reference/attend.h>

using namespace hiplens;

// Whether all of a sequence's tokens are in the cache.
__device__ bool is_cached(const double *table, double length, index_t pages, Cache cache)
{
    bool inside = length >= 0 && length <= cache.table_width * cache.page_size;
    for (index_t entry = 0; inside && entry * cache.page_size < length; entry++)
        inside = table[entry] >= 0 && table[entry] < pages;
    return inside;
}

// A thread for each head of each sequence.
__global__ void paged_attention_reference(const double *q, const double *k, const double *v,
                                          const double *page_table, const double *lengths,
                                          double *o, double *magnitude, index_t sequences,
                                          index_t pages, index_t max_length, Cache cache,
                                          double scale, double v_scale, double coarseness)
{
    const index_t row = thread_index(), dim = cache.head_dim, head = row % cache.heads;
    if (row >= sequences * cache.heads)
        return;
    const double *table = page_table + row / cache.heads * cache.table_width;
    const double length = lengths[row / cache.heads];
    q += row * dim, o += row * dim, magnitude += row * dim;
    if (!is_cached(table, length, pages, cache)) {
        for (index_t d = 0; d < dim; d++)
            o[d] = magnitude[d] = nan("");
        return;
    }
    const auto key = [=](index_t token) { return k + cache.start(table, token, head); };
    const auto value = [=](index_t token) { return v + cache.start(table, token, head); };
    const Attention attention = {dim, max_length, scale, v_scale, coarseness};
    attention.attend(q, index_t(length), key, value, o, magnitude);
}
