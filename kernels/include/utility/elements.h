/* A tensor as an argument of a utility kernel. The host sees only the struct. */
#pragma once

#include "coding.h"

enum {
    ELEMENTS_RANK_LIMIT = 12
};

typedef struct {
    uint64_t address;
    Coding coding;
    int64_t rank; /* at least 1: the axes are merged where they can be */
    int64_t shape[ELEMENTS_RANK_LIMIT];
    int64_t strides[ELEMENTS_RANK_LIMIT];
} Elements;

#ifdef __cplusplus

/* Runs `visit(i)` for each i below `count`, spread over the grid. */
template <typename Visit> __device__ inline void for_each_item(int64_t count, Visit visit)
{
    const int64_t threads = int64_t(gridDim.x) * blockDim.x;
    for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += threads)
        visit(i);
}

__device__ inline int64_t elements_offset(const Elements &elements, int64_t flat)
{
    int64_t offset = 0;
#pragma unroll 1
    for (int64_t axis = elements.rank - 1; axis > 0; axis--) {
        const int64_t outer = flat / elements.shape[axis];
        offset += (flat - outer * elements.shape[axis]) * elements.strides[axis];
        flat = outer;
    }
    return offset + flat * elements.strides[0];
}

__device__ inline int64_t elements_first_bit(const Elements &elements, int64_t offset)
{
    return packed_first_bit(elements.coding.kind == CODING_INTEGER, elements.coding.bits, offset);
}

__device__ inline uint64_t elements_code(const Elements &elements, int64_t flat)
{
    const int64_t offset = elements_offset(elements, flat);
    switch (elements.coding.bits) {
    case 8:
        return reinterpret_cast<const uint8_t *>(elements.address)[offset];
    case 16:
        return reinterpret_cast<const uint16_t *>(elements.address)[offset];
    case 32:
        return reinterpret_cast<const uint32_t *>(elements.address)[offset];
    case 64:
        return reinterpret_cast<const uint64_t *>(elements.address)[offset];
    default:
        return packed_load(reinterpret_cast<const uint8_t *>(elements.address),
                           elements_first_bit(elements, offset), elements.coding.bits);
    }
}

__device__ inline double elements_value(const Elements &elements, int64_t flat)
{
    return coding_decode(&elements.coding, elements_code(elements, flat));
}

/* Other threads store the neighbours that share the word. The element may end in the next one. */
__device__ inline void elements_store_packed(const Elements &elements, int64_t offset,
                                             uint64_t code)
{
    const int64_t bit = elements_first_bit(elements, offset);
    unsigned *word = reinterpret_cast<unsigned *>(elements.address) + bit / 32;
    uint64_t mask = ((1ULL << elements.coding.bits) - 1) << bit % 32;
    for (code <<= bit % 32; mask; word++, mask >>= 32, code >>= 32) {
        atomicAnd(word, ~unsigned(mask));
        atomicOr(word, unsigned(code));
    }
}

__device__ inline void elements_store(const Elements &elements, int64_t flat, uint64_t code)
{
    const int64_t offset = elements_offset(elements, flat);
    switch (elements.coding.bits) {
    case 8:
        reinterpret_cast<uint8_t *>(elements.address)[offset] = uint8_t(code);
        break;
    case 16:
        reinterpret_cast<uint16_t *>(elements.address)[offset] = uint16_t(code);
        break;
    case 32:
        reinterpret_cast<uint32_t *>(elements.address)[offset] = uint32_t(code);
        break;
    case 64:
        reinterpret_cast<uint64_t *>(elements.address)[offset] = code;
        break;
    default:
        elements_store_packed(elements, offset, code);
    }
}

#endif
