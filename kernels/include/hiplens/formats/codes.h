// The bits of each narrow format, for <hiplens/formats.h>. A codec has the format's width, the code
// of its greatest value, and `encode` and `decode` between a code and a float.
#pragma once

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
#define HIPLENS_FUNCTION __host__ __device__ __forceinline__
#else
#define HIPLENS_FUNCTION __host__ __device__ inline __attribute__((always_inline))
#endif

namespace hiplens
{

template <typename To, typename From> HIPLENS_FUNCTION To bit_cast(const From &from)
{
    static_assert(sizeof(To) == sizeof(From), "bit_cast needs types of one size");
    To to;
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
    memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

namespace detail
{

constexpr unsigned float_infinity = 0x7f800000;
constexpr unsigned float_nan = 0x7fc00000;

HIPLENS_FUNCTION unsigned magnitude_bits(float number)
{
    return bit_cast<unsigned>(number) & 0x7fffffff;
}

template <typename Real> HIPLENS_FUNCTION Real round_to_even(Real number)
{
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
    return sizeof(Real) == 4 ? Real(rintf(float(number))) : Real(rint(double(number)));
#else
    return sizeof(Real) == 4 ? Real(__builtin_rintf(number)) : Real(__builtin_rint(number));
#endif
}

// Truncates, and sets the last bit if anything was lost. Rounding that again to a narrower format
// gives what one rounding would have.
HIPLENS_FUNCTION float round_to_odd(double number)
{
    float nearest = float(number);
    if (nearest == number || number != number)
        return nearest;
    bool grew = (nearest > number) == (number > 0);
    return bit_cast<float>((bit_cast<unsigned>(nearest) - grew) | 1);
}

// The finite magnitudes of a float with a sign, M fraction bits and fewer exponent bits than f32.
template <int M, int Bias> struct Magnitudes {
    static constexpr unsigned min_normal = (128u - Bias) << 23;

    static HIPLENS_FUNCTION float decode(unsigned code)
    {
        float normal = bit_cast<float>((code << (23 - M)) + ((127u - Bias) << 23));
        return code >> M ? normal : 2 * normal - bit_cast<float>(0u + min_normal);
    }

    // Adding a power of two whose last place is the format's does the rounding, and leaves the
    // count of those places in the sum's low bits.
    static HIPLENS_FUNCTION unsigned encode(unsigned magnitude, unsigned limit)
    {
        unsigned ceiling = bit_cast<unsigned>(decode(limit));
        magnitude = magnitude < ceiling ? magnitude : ceiling;
        unsigned exponent = (magnitude > min_normal ? magnitude : min_normal) & float_infinity;
        unsigned shifter = exponent + ((23u - M) << 23);
        float sum = bit_cast<float>(magnitude) + bit_cast<float>(shifter);
        return ((exponent - min_normal) >> (23 - M)) + (bit_cast<unsigned>(sum) - shifter);
    }
};

// Gives `magnitude` the sign that a code of so many bits has.
template <int Bits> HIPLENS_FUNCTION float with_sign(float magnitude, unsigned code)
{
    return bit_cast<float>(bit_cast<unsigned>(magnitude) | code >> (Bits - 1) << 31);
}

template <int Bits> HIPLENS_FUNCTION unsigned sign_of(float number)
{
    return bit_cast<unsigned>(number) >> 31 << (Bits - 1);
}

struct Half {
    static constexpr int bits = 16;
    static constexpr unsigned highest = 0x7bff;

    static HIPLENS_FUNCTION float decode(unsigned short code)
    {
#if defined(__CUDA_ARCH__)
        float number;
        asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(code));
        return number;
#elif defined(__HIP_DEVICE_COMPILE__)
        return bit_cast<_Float16>(code);
#else
        unsigned magnitude = code & 0x7fff;
        float special = bit_cast<float>(magnitude << 13 | float_infinity);
        return with_sign<16>(magnitude > highest ? special : Magnitudes<10, 15>::decode(magnitude),
                             code);
#endif
    }

    static HIPLENS_FUNCTION unsigned short encode(float number)
    {
#if defined(__CUDA_ARCH__)
        unsigned short code;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(code) : "f"(number));
        return code;
#elif defined(__HIP_DEVICE_COMPILE__)
        return bit_cast<unsigned short>(_Float16(number));
#else
        if (magnitude_bits(number) > float_infinity)
            return 0x7e00;
        return sign_of<16>(number) |
               Magnitudes<10, 15>::encode(magnitude_bits(number), highest + 1);
#endif
    }
};

// bf16 is the upper half of an f32.
struct Brain {
    static constexpr int bits = 16;
    static constexpr unsigned highest = 0x7f7f;

    static HIPLENS_FUNCTION float decode(unsigned code)
    {
        return bit_cast<float>(code << 16);
    }

    static HIPLENS_FUNCTION unsigned short encode(float number)
    {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        unsigned short code;
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(code) : "f"(number));
        return code;
#else
        unsigned word = bit_cast<unsigned>(number);
        bool nan = magnitude_bits(number) > float_infinity;
        return (nan ? float_nan : word + 0x7fff + (word >> 16 & 1)) >> 16;
#endif
    }
};

// The OCP family, or else FNUZ, whose bias is one more and whose only NaN is the negative zero.
template <int E, int M, bool Ocp> struct Float8 {
    static constexpr int bits = 8;
    static constexpr bool has_infinity = Ocp && E == 5;
    static constexpr unsigned highest = has_infinity ? 0x7b : Ocp ? 0x7e : 0x7f;
    static constexpr unsigned nan = has_infinity ? 0x7e : Ocp ? 0x7f : 0x80;
    using Finites = Magnitudes<M, (1 << (E - 1)) - Ocp>;

    static HIPLENS_FUNCTION float decode(unsigned code)
    {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
        if constexpr (Ocp && E == 4) {
            unsigned halves;
            asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"((unsigned short)code));
            return Half::decode(halves & 0xffff);
        }
#endif
        if (has_infinity) // the upper half of an f16
            return Half::decode(code << 8);
        bool is_nan = (Ocp ? code & 0x7f : code) == nan;
        return is_nan ? bit_cast<float>(0u + float_nan)
                      : with_sign<8>(Finites::decode(code & 0x7f), code);
    }

    static HIPLENS_FUNCTION unsigned encode(float number)
    {
        unsigned magnitude = magnitude_bits(number);
        if (magnitude >= float_infinity)
            return has_infinity && magnitude == float_infinity ? sign_of<8>(number) | 0x7c : nan;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
        if constexpr (Ocp) {
            unsigned short pair;
            if constexpr (E == 4)
                asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(number));
            else
                asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(number));
            return pair & 0xff;
        }
#endif
        unsigned code = Finites::encode(magnitude, highest);
        return Ocp || code ? sign_of<8>(number) | code : 0;
    }

    // What rounds to more than the greatest value becomes infinity or NaN, as in AMD's hardware.
    static HIPLENS_FUNCTION unsigned encode_or_overflow(float number)
    {
        bool over =
            number == number && Finites::encode(magnitude_bits(number), highest + 1) > highest;
        return encode(over ? bit_cast<float>(sign_of<32>(number) | float_infinity) : number);
    }
};

// The formats of 6 and 4 bits, in which every code is a number.
template <int E, int M> struct Finite {
    static constexpr int bits = 1 + E + M;
    static constexpr unsigned highest = (1 << (E + M)) - 1;
    using Finites = Magnitudes<M, (1 << (E - 1)) - 1>;

    static HIPLENS_FUNCTION float decode(unsigned code)
    {
        return with_sign<bits>(Finites::decode(code & highest), code);
    }

    static HIPLENS_FUNCTION unsigned encode(float number)
    {
        unsigned magnitude = magnitude_bits(number);
        if (magnitude > float_infinity)
            return 0;
        return sign_of<bits>(number) | Finites::encode(magnitude, highest);
    }
};

// f8E8M0FNU is an f32's exponent alone. Its least value, 2^-127, is an f32 subnormal.
struct Scale {
    static constexpr int bits = 8;
    static constexpr unsigned highest = 0xfe;

    static HIPLENS_FUNCTION float decode(unsigned code)
    {
        return bit_cast<float>(code == 0xff ? float_nan : code ? code << 23 : 0x400000u);
    }

    static HIPLENS_FUNCTION unsigned encode(float number)
    {
        int word = bit_cast<int>(number);
        if (magnitude_bits(number) >= float_infinity)
            return 0xff;
        if (word < 0x600000)
            return 0;
        unsigned code = (word + 0x400000) >> 23;
        return code < highest ? code : highest;
    }
};

struct Nibble {
    static constexpr int bits = 4;
    static constexpr unsigned highest = 15;

    static HIPLENS_FUNCTION int decode(unsigned code)
    {
        return int(code) - 8;
    }

    static HIPLENS_FUNCTION unsigned encode(int number)
    {
        return number + 8;
    }
};

} // namespace detail
} // namespace hiplens
