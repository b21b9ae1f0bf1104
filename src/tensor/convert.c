/* Between codes and doubles, many at a time. */
#include "tensor/format.h"
#include "tensor/simd.h"

static CodingKind kind_of(const Format *format)
{
    if (format->kind != FORMAT_FLOAT)
        return format->bits == 64 ? CODING_LONG : CODING_INTEGER;
    if (format->bits >= 32)
        return format->bits == 64 ? CODING_DOUBLE : CODING_SINGLE;
    return format->lowest > 0 ? CODING_SCALE : CODING_NARROW;
}

static void add_narrow_constants(Coding *coding, const Format *format)
{
    uint64_t sign = 1ULL << (format->bits - 1);
    uint64_t quiet_nan = sign - (1ULL << (format->mantissa_bits - 1));
    /* Without infinities, NaN is all ones, or else takes the code of negative zero. */
    uint64_t only_nan = format->has_negative_zero ? sign - 1 : sign;
    uint64_t nan = format->has_infinity ? quiet_nan : only_nan;
    double instead_of_infinity = format->has_nan ? NAN : format->max;
    coding->dropped_bits = FRACTION_BITS - format->mantissa_bits;
    coding->sign_shift = 64 - format->bits;
    coding->sign = sign;
    coding->rebias = (uint64_t)(DOUBLE_BIAS - format->bias) << FRACTION_BITS;
    coding->zero_sign = format->has_negative_zero ? sign : 0;
    coding->first_normal = 1ULL << format->mantissa_bits;
    coding->nan = format->has_nan ? nan : 0;
    coding->read_as_nan = format->has_nan ? nan : UINT64_MAX;
    coding->min_normal = format->min_normal;
    coding->past_max = ldexp(2, ilogb(format->max));
    coding->overflow = format->bits > 8 ? INFINITY : format->max;
    coding->infinity = format->has_infinity ? INFINITY : instead_of_infinity;
    coding->read_as_infinity = format->has_infinity ? coding->past_max : -1;
}

Coding format_coding(const Format *format)
{
    Coding coding = {.kind = kind_of(format),
                     .bits = format->bits,
                     .bias = format->bias,
                     .lowest = format->lowest,
                     .max = format->max};
    if (coding.kind == CODING_NARROW)
        add_narrow_constants(&coding, format);
    return coding;
}

#define EACH(statement) _Pragma("omp simd") for (int64_t i = 0; i < count; i++) statement

/* Each common kind has a loop of its own, so that it vectorises. */
VECTORIZED static void encode_all(Coding coding, const double *values, int64_t count,
                                  uint64_t *codes)
{
    if (coding.kind == CODING_DOUBLE) {
        memcpy(codes, values, (size_t)count * sizeof *codes);
    } else if (coding.kind == CODING_SINGLE) {
        EACH(codes[i] = single_encode(values[i]));
    } else if (coding.kind == CODING_NARROW) {
        EACH(codes[i] = narrow_encode(&coding, values[i]));
    } else if (coding.kind == CODING_INTEGER) {
        EACH(codes[i] = integer_encode(&coding, values[i]));
    } else {
        for (int64_t i = 0; i < count; i++)
            codes[i] = coding_encode(&coding, values[i]);
    }
}

VECTORIZED static void decode_all(Coding coding, const uint64_t *codes, int64_t count,
                                  double *values)
{
    if (coding.kind == CODING_DOUBLE) {
        memcpy(values, codes, (size_t)count * sizeof *values);
    } else if (coding.kind == CODING_SINGLE) {
        EACH(values[i] = single_decode(codes[i]));
    } else if (coding.kind == CODING_NARROW) {
        EACH(values[i] = narrow_decode(&coding, codes[i]));
    } else if (coding.kind == CODING_INTEGER) {
        EACH(values[i] = integer_decode(&coding, codes[i]));
    } else {
        for (int64_t i = 0; i < count; i++)
            values[i] = coding_decode(&coding, codes[i]);
    }
}

VECTORIZED static void round_narrow(const Format *format, double *values, int64_t count)
{
    const Coding coding = format_coding(format);
    const double zero = format->has_negative_zero ? -0.0 : 0.0;
    const double nan = format->has_nan ? NAN : 0;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        double rounded =
            copysign(narrow_round_magnitude(&coding, fabs(values[i])), values[i]) + zero;
        values[i] = rounded == rounded ? rounded : nan;
    }
}

VECTORIZED static void round_others(Coding coding, double *values, int64_t count)
{
    if (coding.kind == CODING_SINGLE) {
        EACH(values[i] = (float)values[i]);
    } else if (coding.kind == CODING_INTEGER || coding.kind == CODING_LONG) {
        EACH(values[i] = nearbyint(coding_clamp(&coding, values[i])) + 0.0);
    } else if (coding.kind == CODING_SCALE) {
        EACH(values[i] = scale_decode(&coding, scale_encode(&coding, values[i])));
    }
}

void format_encode_many(const Format *format, const double *values, int64_t count, uint64_t *codes)
{
    encode_all(format_coding(format), values, count, codes);
}

void format_decode_many(const Format *format, const uint64_t *codes, int64_t count, double *values)
{
    decode_all(format_coding(format), codes, count, values);
}

void format_round_many(const Format *format, double *values, int64_t count)
{
    if (kind_of(format) == CODING_NARROW)
        round_narrow(format, values, count);
    else
        round_others(format_coding(format), values, count);
}

uint64_t format_encode(const Format *format, double value)
{
    uint64_t code;
    format_encode_many(format, &value, 1, &code);
    return code;
}

double format_decode(const Format *format, uint64_t code)
{
    double value;
    code &= UINT64_MAX >> (64 - format->bits);
    format_decode_many(format, &code, 1, &value);
    return value;
}
