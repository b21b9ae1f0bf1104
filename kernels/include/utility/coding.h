/* Between one element's code and its value, on the host and on a device. The kernels under test
 * have conversions of their own. Those of floats have no branches, so that loops vectorise. */
#pragma once

#include "portable.h"

enum {
    FRACTION_BITS = 52,
    DOUBLE_BIAS = 1023,
};

typedef enum {
    CODING_DOUBLE,
    CODING_SINGLE,
    CODING_NARROW,  /* any narrower float with a sign */
    CODING_SCALE,   /* f8E8M0FNU has neither a sign nor a zero: every code is a power of two */
    CODING_INTEGER, /* of up to 32 bits */
    CODING_LONG,
} CodingKind;

/* A number format, as the constants that its conversions need. format_coding makes one. */
typedef struct {
    CodingKind kind;
    int bits;
    int64_t bias;
    double lowest;
    double max;

    /* The rest is for CODING_NARROW. */
    int dropped_bits; /* of a double's fraction */
    int sign_shift;   /* from its sign bit up to a double's */
    uint64_t sign;
    uint64_t rebias; /* from its exponent field, in a double's place, to a double's */
    uint64_t zero_sign;
    uint64_t first_normal; /* the code of min_normal */
    uint64_t nan;          /* the code that NaN becomes */
    uint64_t read_as_nan;  /* that again, or no code at all if the format has no NaN */
    double min_normal;
    double past_max;         /* the next power of two */
    double overflow;         /* what a finite value past `max` becomes */
    double infinity;         /* what an infinity becomes */
    double read_as_infinity; /* past_max, or -1 if the format has no infinity */
} Coding;

/* Adding a power of two whose last place is the format's lets the processor do the rounding. */
PORTABLE double narrow_round_magnitude(const Coding *coding, double magnitude)
{
    const uint64_t exponent_field = 0x7ffULL << FRACTION_BITS;
    double bounded = magnitude < 2 * coding->max ? magnitude : 2 * coding->max;
    double normal = bounded > coding->min_normal ? bounded : coding->min_normal;
    double shifter = double_of_bits((bits_of_double(normal) & exponent_field) +
                                    ((uint64_t)coding->dropped_bits << FRACTION_BITS));
    double rounded = (bounded + shifter) - shifter;
    rounded = rounded > coding->max ? coding->overflow : rounded;
    rounded = magnitude == INFINITY ? coding->infinity : rounded;
    return magnitude == magnitude ? rounded : QUIET_NAN;
}

PORTABLE uint64_t narrow_encode(const Coding *coding, double value)
{
    double rounded = narrow_round_magnitude(coding, fabs(value));
    /* A subnormal has the fraction of its sum with the least normal value. */
    double lifted = rounded < coding->min_normal ? rounded + coding->min_normal : rounded;
    lifted = lifted < coding->past_max ? lifted : coding->past_max;
    uint64_t code = (bits_of_double(lifted) - coding->rebias) >> coding->dropped_bits;
    code -= rounded < coding->min_normal ? coding->first_normal : 0;
    uint64_t sign = rounded == 0 ? coding->zero_sign : coding->sign;
    code |= (bits_of_double(value) >> coding->sign_shift) & sign;
    return rounded == rounded ? code : coding->nan;
}

PORTABLE double narrow_decode(const Coding *coding, uint64_t code)
{
    uint64_t unsigned_code = code & (coding->sign - 1);
    double value = double_of_bits((unsigned_code << coding->dropped_bits) + coding->rebias);
    value = value < coding->min_normal ? 2 * value - coding->min_normal : value;
    double special = value == coding->read_as_infinity ? (double)INFINITY : QUIET_NAN;
    value = value > coding->max ? special : value;
    uint64_t sign = (code & coding->sign) << coding->sign_shift;
    return code == coding->read_as_nan ? QUIET_NAN : double_of_bits(bits_of_double(value) | sign);
}

/* Processors convert f32 themselves, but only a CPU is sure to keep a NaN's sign and payload. */
PORTABLE uint64_t single_encode(double value)
{
    uint64_t bits = bits_of_double(value);
    uint64_t nan = bits >> 63 << 31 | 0x7fc00000 | (bits >> 29 & 0x3fffff);
    return value == value ? bits_of_float((float)value) : nan;
}

PORTABLE double single_decode(uint64_t code)
{
    double value = float_of_bits((uint32_t)code);
    uint64_t nan = code >> 31 << 63 | bits_of_double(QUIET_NAN) | (code & 0x3fffff) << 29;
    return value == value ? value : double_of_bits(nan);
}

/* NaN counts as 0. */
PORTABLE double coding_clamp(const Coding *coding, double value)
{
    value = value == value ? value : 0;
    value = value < coding->lowest ? coding->lowest : value;
    return value > coding->max ? coding->max : value;
}

PORTABLE uint64_t scale_encode(const Coding *coding, double value)
{
    if (!(fabs(value) < INFINITY))
        return 0xff;
    uint64_t half = 1ULL << (FRACTION_BITS - 1);
    uint64_t exponent = (bits_of_double(coding_clamp(coding, value)) + half) >> FRACTION_BITS;
    return exponent - (uint64_t)(DOUBLE_BIAS - coding->bias);
}

PORTABLE double scale_decode(const Coding *coding, uint64_t code)
{
    uint64_t exponent = code + (uint64_t)(DOUBLE_BIAS - coding->bias);
    return code == 0xff ? QUIET_NAN : double_of_bits(exponent << FRACTION_BITS);
}

PORTABLE uint64_t integer_encode(const Coding *coding, double value)
{
    /* The sum's low bits are the rounded value in two's complement. */
    uint64_t sum = bits_of_double(coding_clamp(coding, value) + 0x1.8p52);
    return (sum + (uint64_t)coding->bias) & (~0ULL >> (64 - coding->bits));
}

PORTABLE double integer_decode(const Coding *coding, uint64_t code)
{
    /* With its sign bit flipped, a code counts up from the lowest value, as pk_i4's do already. */
    uint64_t flip = coding->bias ? 0 : (uint64_t)-coding->lowest;
    return double_of_bits((code ^ flip) | bits_of_double(0x1p52)) - (0x1p52 - coding->lowest);
}

/* The greatest 64-bit integers are not doubles, so `max` is one more than they are. */
PORTABLE uint64_t long_encode(const Coding *coding, double value)
{
    if (value >= coding->max)
        return coding->lowest < 0 ? ~0ULL >> 1 : ~0ULL;
    value = rint(coding_clamp(coding, value));
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

PORTABLE double long_decode(const Coding *coding, uint64_t code)
{
    return coding->lowest < 0 ? (double)(int64_t)code : (double)code;
}

/* As format_encode. */
PORTABLE uint64_t coding_encode(const Coding *coding, double value)
{
    switch (coding->kind) {
    case CODING_SINGLE:
        return single_encode(value);
    case CODING_NARROW:
        return narrow_encode(coding, value);
    case CODING_SCALE:
        return scale_encode(coding, value);
    case CODING_INTEGER:
        return integer_encode(coding, value);
    case CODING_LONG:
        return long_encode(coding, value);
    default:
        return bits_of_double(value);
    }
}

/* As format_decode, for a code with no stray high bits. */
PORTABLE double coding_decode(const Coding *coding, uint64_t code)
{
    switch (coding->kind) {
    case CODING_SINGLE:
        return single_decode(code);
    case CODING_NARROW:
        return narrow_decode(coding, code);
    case CODING_SCALE:
        return scale_decode(coding, code);
    case CODING_INTEGER:
        return integer_decode(coding, code);
    case CODING_LONG:
        return long_decode(coding, code);
    default:
        return double_of_bits(code);
    }
}

/* As format_nearest. */
PORTABLE double coding_nearest(const Coding *coding, double value)
{
    return coding_decode(coding, coding_encode(coding, value));
}

/* The position of a packed element's lowest bit. pk_i4 keeps the even element in the high half. */
PORTABLE int64_t packed_first_bit(bool is_integer, int bits, int64_t offset)
{
    return (is_integer ? offset ^ 1 : offset) * bits;
}

PORTABLE uint64_t packed_load(const uint8_t *data, int64_t first_bit, int bits)
{
    unsigned window = data[first_bit / 8];
    if (first_bit % 8 + bits > 8)
        window |= (unsigned)data[first_bit / 8 + 1] << 8;
    return window >> first_bit % 8 & ((1U << bits) - 1);
}
