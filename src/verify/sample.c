#include "verify/sample.h"

#include <glib.h>

bool sample_is_shared(int64_t elements)
{
    return elements >= 1 << 20;
}

int64_t sample_flat(int64_t elements, int64_t index, int64_t count)
{
    g_assert(index < count && count <= elements);
    if (sample_is_shared(elements) && count < SAMPLE_LIMIT) {
        index = index * SAMPLE_LIMIT / count;
        count = SAMPLE_LIMIT;
    }
    int64_t part = elements / count, longer = elements % count;
    /* The jitter keeps a sample from falling in step with a tile. */
    int64_t jitter = (int64_t)(((index + 1) * UINT64_C(0x9E3779B97F4A7C15)) >> 20);
    return index * part + MIN(index, longer) + jitter % (part + (index < longer));
}

int64_t *sample_flats(int64_t elements, int64_t count)
{
    int64_t *flats = g_new(int64_t, count);
    for (int64_t i = 0; i < count; i++)
        flats[i] = sample_flat(elements, i, count);
    return flats;
}
