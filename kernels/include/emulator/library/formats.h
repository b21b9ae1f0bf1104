/* The number formats that instructions pack into registers. Each has a `Sum` to compute in, and
 * unpacks N elements from a `Packed<N>`. */
#pragma once

#include "core.h"

#define __host__ __attribute__((host))
#define __device__ DEVICE
#include "../../hiplens/formats/codes.h"

#define UNPACK                                                                                     \
    template <int N> INLINE Vector<Sum, N> unpack(Packed<N> packed, bool is_signed = true)

template <class Stored, class Wide> struct Plain {
    using Sum = Wide;
    template <int N> using Packed = Vector<Stored, N>;
    UNPACK
    {
        return __builtin_convertvector(packed, Vector<Sum, N>);
    }
};

using F64 = Plain<double, double>;
using F32 = Plain<float, float>;

/* On gfx90a alone, matrix and dot instructions on f16 and bf16 read and write subnormals as 0. */
#if defined(__gfx90a__)
constexpr bool FLUSHES_HALVES = true;
#else
constexpr bool FLUSHES_HALVES = false;
#endif

struct F16 : Plain<f16, float> {
    UNPACK
    {
        auto numbers = __builtin_convertvector(packed, Vector<Sum, N>);
        return FLUSHES_HALVES ? flushed(numbers, 0x1p-14f) : numbers;
    }
};

/* An f32 of which only ten bits of the fraction count. */
struct XF32 {
    using Sum = float;
    template <int N> using Packed = Vector<u32, N>;
    UNPACK
    {
        return bits_as<Vector<Sum, N>>(packed >> 13 << 13);
    }
};

struct BF16 {
    using Sum = float;
    template <int N> using Packed = Vector<u16, N>;
    UNPACK
    {
        return bits_as<Vector<Sum, N>>(__builtin_convertvector(packed, Vector<u32, N>) << 16);
    }
};

/* As gfx90a's matrix instructions and RDNA's dot products read it. */
struct FlushedBF16 : BF16 {
    UNPACK
    {
        return flushed(BF16::unpack<N>(packed));
    }
};

template <class Stored> struct Integer {
    using Sum = int;
    template <int N> using Packed = Vector<Stored, N>;
    UNPACK
    {
        int sign = is_signed << (8 * sizeof(Stored) - 1);
        return (__builtin_convertvector(packed, Vector<Sum, N>) ^ sign) - sign;
    }
};

using I16 = Integer<u16>;
using I8 = Integer<u8>;

struct I4 {
    using Sum = int;
    template <int N> using Packed = Vector<u8, N / 2>;
    UNPACK
    {
        Vector<Sum, N> codes;
#pragma unroll
        for (int i = 0; i < N; i++)
            codes[i] = packed[i / 2] >> i % 2 * 4 & 15;
        return (codes ^ is_signed * 8) - is_signed * 8;
    }
};

/* CDNA 3 has the FNUZ family, and RDNA 4 has OCP's. */
template <int E, int M> struct Float8 {
    using Codec = hiplens::detail::Float8<E, M, !CDNA>;
    static constexpr int fraction_bits = M;
    using Sum = float;
    template <int N> using Packed = Vector<u8, N>;
    UNPACK
    {
        Vector<Sum, N> numbers;
#pragma unroll
        for (int i = 0; i < N; i++)
            numbers[i] = Codec::decode(packed[i]);
        return numbers;
    }
};

using FP8 = Float8<4, 3>;
using BF8 = Float8<5, 2>;

#undef UNPACK
