/* What a header needs to be compiled both as C for the host and as HIP C++ for a device. */
#pragma once

/* hiprtc declares some of these itself, and not as the C library does. */
#ifdef __HIPCC_RTC__
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#ifndef INFINITY
#define INFINITY __builtin_inff()
#endif
#else
#include <math.h>
#include <stdint.h>
#endif

#ifdef __cplusplus
#define PORTABLE static __device__ inline
#define UNROLLED _Pragma("unroll")
#else
#include <stdbool.h>
#include <string.h>
#define PORTABLE static inline
#define UNROLLED _Pragma("GCC unroll 16")
#endif

PORTABLE uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PORTABLE uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* NAN is a float, and a device may set other bits when it widens one. */
#define QUIET_NAN double_of_bits(0x7ff8ULL << 48)
