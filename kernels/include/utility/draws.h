/* Random numbers by position, on the host and on a device. They use only arithmetic that IEEE 754
 * defines exactly, never the maths library, so they are the same on every machine.
 *
 * A sequence comes in blocks. Draw i of a block gives its words i, i + 128, i + 256 and i + 384. */
#pragma once

#include "portable.h"

enum {
    RANDOM_BLOCK = 512,
    RANDOM_DRAWS = RANDOM_BLOCK / 4,
    /* The fewest with which Philox passes BigCrush, by its authors' tests. */
    PHILOX_ROUNDS = 7,
    SHUFFLE_ROUNDS = 6,
};

/* Part of Philox's counter, so that no two uses share a number. */
enum {
    USE_UNIFORM,
    USE_UNIFORM_LOW_BITS,
    USE_NORMAL,
    USE_SHUFFLE,
};

typedef struct {
    uint32_t a, b, c, d;
} Draw;

/* Philox4x32, of Salmon, Moraes, Dror and Shaw. */
PORTABLE Draw draw_words(uint64_t key, uint32_t use, uint64_t major, uint32_t minor)
{
    Draw words = {minor, use, (uint32_t)major, (uint32_t)(major >> 32)};
    UNROLLED
    for (uint32_t round = 0; round < PHILOX_ROUNDS; round++) {
        uint64_t first = 0xD2511F53ULL * words.a;
        uint64_t second = 0xCD9E8D57ULL * words.c;
        words.a = (uint32_t)(second >> 32) ^ words.b ^ ((uint32_t)key + round * 0x9E3779B9);
        words.b = (uint32_t)second;
        words.c = (uint32_t)(first >> 32) ^ words.d ^ ((uint32_t)(key >> 32) + round * 0xBB67AE85);
        words.d = (uint32_t)first;
    }
    return words;
}

/* The middle of the word's share of the interval from 0 to 1. */
PORTABLE double draw_unit(uint32_t word)
{
    return (int32_t)word * 0x1p-32 + (0.5 + 0x1p-33);
}

/* What a second word adds to that, to make 52 random bits. */
PORTABLE double draw_low_bits(uint32_t word)
{
    return ((int32_t)(word >> 12) + (0.5 - 0x1p19)) * 0x1p-52;
}

/* With x = m 2^e and m near 1, log x = e log 2 + 2 atanh((m - 1) / (m + 1)). */
PORTABLE double draw_logarithm(double x)
{
    const double root_2 = 1.4142135623730951, log_2 = 0.6931471805599453;
    uint64_t exponent = bits_of_double(x * root_2) >> 52;
    double m = double_of_bits(bits_of_double(x) - ((exponent - 1023) << 52));
    double e = double_of_bits(exponent | bits_of_double(0x1p52)) - (0x1p52 + 1023);
    double t = (m - 1) / (m + 1);
    double s = t * t;
    return e * log_2 + t * (2 + s * (2.0 / 3 + s * (2.0 / 5 + s * (2.0 / 7 + s * (2.0 / 9)))));
}

/* For angles within a quarter turn of zero. */
PORTABLE double draw_sine(double x)
{
    double s = x * x;
    double tail = 1.0 / 362880 - s * (1.0 / 39916800);
    return x * (1 - s * (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s * tail))));
}

typedef struct {
    double first, second;
} NormalPair;

/* Box and Muller's method: a radius and an angle give two values. The angle is twice one in the
 * right half plane, where the series is short and the cosine is a root. The words, and the values,
 * lie half a block apart. */
PORTABLE NormalPair draw_normal_pair(uint32_t for_radius, uint32_t for_angle)
{
    const double pi = 3.141592653589793;
    double radius = sqrt(-2 * draw_logarithm(draw_unit(for_radius)));
    double sine = draw_sine(pi * (draw_unit(for_angle) - 0.5));
    double cosine = sqrt(fabs(1 - sine * sine));
    NormalPair pair = {radius * (2 * sine * cosine), radius * (1 - 2 * sine * sine)};
    return pair;
}

/* The item at `position` in shuffle number `shuffle` of the numbers below `length`.
 *
 * A Feistel network permutes the numbers below a power of four. Applied until its result is below
 * `length`, it permutes those, and any position is found without the rest. */
PORTABLE int64_t draw_shuffled(uint64_t key, int64_t shuffle, int64_t length, int64_t position)
{
    unsigned half_bits = 2;
    while ((uint64_t)(length - 1) >> half_bits >> half_bits)
        half_bits++;
    uint64_t mask = (1ULL << half_bits) - 1;
    uint64_t item = (uint64_t)position;
    do {
        for (uint32_t round = 0; round < SHUFFLE_ROUNDS; round++) {
            uint32_t low = (uint32_t)(item & mask);
            uint64_t mixed = draw_words(key, USE_SHUFFLE + round, (uint64_t)shuffle, low).a;
            item = (uint64_t)low << half_bits | ((item >> half_bits ^ mixed) & mask);
        }
    } while (item >= (uint64_t)length);
    return (int64_t)item;
}
