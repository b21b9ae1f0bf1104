/* Where an element's code lies in memory. */
#include "tensor/format.h"
#include "tensor/simd.h"

static int64_t first_bit(const Format *format, int64_t offset)
{
    return packed_first_bit(format->kind != FORMAT_FLOAT, format->bits, offset);
}

static void store_packed(const Format *format, uint8_t *data, int64_t offset, uint64_t code)
{
    int64_t bit = first_bit(format, offset);
    unsigned mask = ((1U << format->bits) - 1) << bit % 8;
    unsigned window = (unsigned)code << bit % 8 & mask;
    uint8_t *byte = data + bit / 8;
    byte[0] = (uint8_t)((byte[0] & ~mask) | window);
    if (mask >> 8)
        byte[1] = (uint8_t)((byte[1] & ~(mask >> 8)) | window >> 8);
}

/* Defines load_BITS and store_BITS. The loops for a stride of 1 are apart so that they vectorise.
 */
#define WHOLE_BYTES(BITS)                                                                          \
    typedef uint##BITS##_t __attribute__((may_alias, aligned(1))) Word##BITS;                      \
    VECTORIZED static void load_##BITS(const Word##BITS *words, int64_t stride, int64_t count,     \
                                       uint64_t *codes)                                            \
    {                                                                                              \
        if (stride == 1) {                                                                         \
            _Pragma("omp simd") for (int64_t i = 0; i < count; i++) codes[i] = words[i];           \
            return;                                                                                \
        }                                                                                          \
        for (int64_t i = 0; i < count; i++)                                                        \
            codes[i] = words[i * stride];                                                          \
    }                                                                                              \
    VECTORIZED static void store_##BITS(Word##BITS *words, int64_t stride, int64_t count,          \
                                        const uint64_t *codes)                                     \
    {                                                                                              \
        if (stride == 1) {                                                                         \
            _Pragma("omp simd") for (int64_t i = 0; i < count; i++) words[i] = codes[i];           \
            return;                                                                                \
        }                                                                                          \
        for (int64_t i = 0; i < count; i++)                                                        \
            words[i * stride] = codes[i];                                                          \
    }

WHOLE_BYTES(8)
WHOLE_BYTES(16)
WHOLE_BYTES(32)
WHOLE_BYTES(64)

void format_load_many(const Format *format, const void *data, int64_t offset, int64_t stride,
                      int64_t count, uint64_t *codes)
{
    if (format->bits == 8)
        load_8((const Word8 *)data + offset, stride, count, codes);
    else if (format->bits == 16)
        load_16((const Word16 *)data + offset, stride, count, codes);
    else if (format->bits == 32)
        load_32((const Word32 *)data + offset, stride, count, codes);
    else if (format->bits == 64)
        load_64((const Word64 *)data + offset, stride, count, codes);
    else
        for (int64_t i = 0; i < count; i++)
            codes[i] = packed_load(data, first_bit(format, offset + i * stride), format->bits);
}

void format_store_many(const Format *format, void *data, int64_t offset, int64_t stride,
                       int64_t count, const uint64_t *codes)
{
    if (format->bits == 8)
        store_8((Word8 *)data + offset, stride, count, codes);
    else if (format->bits == 16)
        store_16((Word16 *)data + offset, stride, count, codes);
    else if (format->bits == 32)
        store_32((Word32 *)data + offset, stride, count, codes);
    else if (format->bits == 64)
        store_64((Word64 *)data + offset, stride, count, codes);
    else
        for (int64_t i = 0; i < count; i++)
            store_packed(format, data, offset + i * stride, codes[i]);
}

uint64_t format_load(const Format *format, const void *data, int64_t offset)
{
    uint64_t code;
    format_load_many(format, data, offset, 0, 1, &code);
    return code;
}

void format_store(const Format *format, void *data, int64_t offset, uint64_t code)
{
    format_store_many(format, data, offset, 0, 1, &code);
}
