/* Number formats: one table, and exact conversion between a format's codes and double.
 * A code is an element's bits, in the low bits of a uint64_t. */
#pragma once

#include "../kernels/include/utility/coding.h"
#include "base/error.h"

#include <stdint.h>

typedef enum {
    FORMAT_FLOAT,
    FORMAT_SIGNED,
    FORMAT_UNSIGNED,
} FormatKind;

typedef struct Format {
    const char *name;  /* the canonical spelling */
    const char *ctype; /* its type in device code: HIP's where there is one, else hiplens::NAME */
    FormatKind kind;
    int bits;
    int mantissa_bits; /* stored fraction bits; 0 for an integer */
    int bias;          /* of a float's exponent, or of pk_i4's value */
    bool has_negative_zero;
    bool has_infinity;
    bool has_nan;
    double lowest; /* the finite range */
    double max;
    double min_normal; /* 1 for an integer */
    double smallest;   /* the least positive value */
    const char *aliases[6];
} Format;

/* The table in order; NULL past its end. Formats are compared by address. */
const Format *format_at(int index);

/* By name or usual alias, in any letter case; NULL if there is none. */
const Format *format_find(const char *name);

/* The same, with an error that suggests a spelling or names both fp8 families. */
const Format *format_parse(const char *name, SourceLocation location, Error **error);

/* The nearest value, ties to even. Integers and formats of 8 bits or fewer saturate finite values.
 * An infinity that the format lacks becomes NaN, or else saturates; a NaN that it lacks, zero. */
uint64_t format_encode(const Format *format, double value);
double format_decode(const Format *format, uint64_t code);

/* The same two conversions, in the form that a device takes. */
Coding format_coding(const Format *format);

/* The value that format_encode chooses. */
static inline double format_nearest(const Format *format, double value)
{
    return format_decode(format, format_encode(format, value));
}

/* The distance between neighbouring values at `value`: one unit in the last place. */
double format_ulp(const Format *format, double value);

/* The element `offset` elements into memory, packed formats included. Storing a packed element
 * rewrites its byte, so threads must not store to neighbours at once. */
uint64_t format_load(const Format *format, const void *data, int64_t offset);
void format_store(const Format *format, void *data, int64_t offset, uint64_t code);

/* The bytes that hold `elements` elements, rounded up. */
int64_t format_bytes(const Format *format, int64_t elements);

/* The same for `count` elements at once, several times faster. `stride` counts elements. */
void format_encode_many(const Format *format, const double *values, int64_t count, uint64_t *codes);
void format_decode_many(const Format *format, const uint64_t *codes, int64_t count, double *values);
void format_load_many(const Format *format, const void *data, int64_t offset, int64_t stride,
                      int64_t count, uint64_t *codes);
void format_store_many(const Format *format, void *data, int64_t offset, int64_t stride,
                       int64_t count, const uint64_t *codes);

/* Replaces each value with the nearest that the format holds, in the sense of format_encode. */
void format_round_many(const Format *format, double *values, int64_t count);
