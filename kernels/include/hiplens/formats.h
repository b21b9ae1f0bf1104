// Every number format of hiplens as a type for device code, with loads, stores and conversions.
// It needs C++17 and no other header.
//
//     template <typename In, typename Out> __global__ void twice(const In *x, Out *y)
//     {
//         hiplens::store(y, threadIdx.x, 2 * hiplens::load(x, threadIdx.x));
//     }
//
//     load(p, i)           element i as a value_t<T>, the type to compute in
//     store(p, i, v)       any number into element i
//     value(x)             one element as a value_t<T>
//     convert<T>(v)        any number, or element, as one element
//     load_raw(p, i)       element i as it is, and
//     store_raw(p, i, x)   back again
//     highest<T>(), lowest<T>(), bits_v<T>, is_float_v<T>
//
// Conversions match those of the host. They round to nearest, ties to even. Integers and formats
// of 8 bits or fewer saturate finite values. An infinity that the format lacks becomes NaN, or else
// saturates; a NaN that it lacks becomes zero.
//
// A tensor of 4 or 6 bits an element is one bit stream: index it with these functions, never with
// p[i] or p + i. Threads may store to neighbouring elements at once.
//
// T may also be any type that converts to and from float, such as __half or __hip_bfloat16.
#pragma once

#include <hiplens/formats/codes.h>

namespace hiplens
{

using f64 = double;
using f32 = float;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using ui8 = unsigned char;
using ui16 = unsigned short;
using ui32 = unsigned int;
using ui64 = unsigned long long;

template <typename A, typename B> constexpr bool is_same_v = false;
template <typename A> constexpr bool is_same_v<A, A> = true;

namespace detail
{

template <bool Condition, typename A, typename B> struct Choose {
    using type = A;
};
template <typename A, typename B> struct Choose<false, A, B> {
    using type = B;
};

enum class Kind {
    foreign, // a vendor's float type
    real,    // float or double
    integer,
    coded, // one of the structs below
};

template <Kind K, typename Value, int Bits, bool IsFloat> struct TraitsOf {
    static constexpr Kind kind = K;
    static constexpr int bits = Bits;
    static constexpr bool is_float = IsFloat;
    using value_type = Value;
};

template <typename T> struct Traits : TraitsOf<Kind::foreign, float, 8 * sizeof(T), true> {
};
template <typename T> struct Traits<const T> : Traits<T> {
};
template <> struct Traits<float> : TraitsOf<Kind::real, float, 32, true> {
};
template <> struct Traits<double> : TraitsOf<Kind::real, double, 64, true> {
};

#define HIPLENS_INTEGER(T)                                                                         \
    template <>                                                                                    \
    struct Traits<T> : TraitsOf<Kind::integer, decltype(+(T)0), 8 * sizeof(T), false> {            \
    }
HIPLENS_INTEGER(bool);
HIPLENS_INTEGER(char);
HIPLENS_INTEGER(i8);
HIPLENS_INTEGER(i16);
HIPLENS_INTEGER(i32);
HIPLENS_INTEGER(long);
HIPLENS_INTEGER(i64);
HIPLENS_INTEGER(ui8);
HIPLENS_INTEGER(ui16);
HIPLENS_INTEGER(ui32);
HIPLENS_INTEGER(unsigned long);
HIPLENS_INTEGER(ui64);
#undef HIPLENS_INTEGER

} // namespace detail

template <bool Condition, typename A, typename B>
using conditional_t = typename detail::Choose<Condition, A, B>::type;

// float for the floats up to f32, int for the integers up to i32, and else T itself.
template <typename T> using value_t = typename detail::Traits<T>::value_type;
template <typename T> constexpr int bits_v = detail::Traits<T>::bits;
template <typename T> constexpr bool is_float_v = detail::Traits<T>::is_float;

template <typename T, typename From> HIPLENS_FUNCTION T convert(From from);

// An element is its code, in the low bits of `bits`. It converts to its value by itself, and from a
// number on request: f16(x).
#define HIPLENS_CODED(Name, Storage, Value, ...)                                                   \
    struct Name {                                                                                  \
        using codec = detail::__VA_ARGS__;                                                         \
        Storage bits;                                                                              \
        Name() = default;                                                                          \
        template <typename From>                                                                   \
        HIPLENS_FUNCTION explicit Name(From from) : bits(convert<Name>(from).bits)                 \
        {                                                                                          \
        }                                                                                          \
        HIPLENS_FUNCTION operator Value() const                                                    \
        {                                                                                          \
            return codec::decode(bits);                                                            \
        }                                                                                          \
    };                                                                                             \
    namespace detail                                                                               \
    {                                                                                              \
    template <>                                                                                    \
    struct Traits<Name>                                                                            \
        : TraitsOf<Kind::coded, Value, Name::codec::bits, is_same_v<Value, float>> {               \
    };                                                                                             \
    }
HIPLENS_CODED(f16, ui16, float, Half)
HIPLENS_CODED(bf16, ui16, float, Brain)
HIPLENS_CODED(f8E5M2, ui8, float, Float8<5, 2, true>)
HIPLENS_CODED(f8E4M3FN, ui8, float, Float8<4, 3, true>)
HIPLENS_CODED(f8E5M2FNUZ, ui8, float, Float8<5, 2, false>)
HIPLENS_CODED(f8E4M3FNUZ, ui8, float, Float8<4, 3, false>)
HIPLENS_CODED(f8E8M0FNU, ui8, float, Scale)
HIPLENS_CODED(f6E3M2FN, ui8, float, Finite<3, 2>)
HIPLENS_CODED(f6E2M3FN, ui8, float, Finite<2, 3>)
HIPLENS_CODED(f4E2M1FN, ui8, float, Finite<2, 1>)
HIPLENS_CODED(pk_i4, ui8, int, Nibble)
#undef HIPLENS_CODED

template <typename T> HIPLENS_FUNCTION T from_bits(unsigned bits)
{
    T element;
    element.bits = bits;
    return element;
}

template <typename T> HIPLENS_FUNCTION value_t<T> value(T element)
{
    return static_cast<value_t<T>>(element);
}

// The greatest finite value.
template <typename T> HIPLENS_FUNCTION value_t<T> highest()
{
    constexpr detail::Kind kind = detail::Traits<T>::kind;
    if constexpr (kind == detail::Kind::coded)
        return T::codec::decode(T::codec::highest);
    else if constexpr (kind == detail::Kind::integer)
        return ~0ULL >> (64 - bits_v<T> + (T(-1) < T(1)));
    else if constexpr (bits_v<T> == 64)
        return 0x1.fffffffffffffp1023;
    else if constexpr (bits_v<T> == 32)
        return 0x1.fffffep127f;
    else if constexpr (bits_v<T> == 16) // of the vendors' two, only the half holds 257
        return value(T(257.0f)) == 257 ? 65504.0f : 0x1.fep127f;
    else // the vendors' narrower types saturate
        return value(T(0x1p100f));
}

// The least finite value.
template <typename T> HIPLENS_FUNCTION value_t<T> lowest()
{
    if constexpr (is_same_v<T, f8E8M0FNU>)
        return 0x1p-127f;
    else if constexpr (is_float_v<T>)
        return -highest<T>();
    else if constexpr (is_same_v<T, pk_i4>)
        return -8;
    else
        return static_cast<T>(~highest<T>());
}

namespace detail
{

template <typename T, typename Number> HIPLENS_FUNCTION value_t<T> nearest_integer(Number number)
{
    using Value = value_t<T>;
    if constexpr (is_float_v<Number>) {
        // Where Number cannot hold the greatest value it rounds up, so the test still serves.
        if (number >= Number(highest<T>()))
            return highest<T>();
        if (number <= Number(lowest<T>()))
            return lowest<T>();
        return number == number ? Value(round_to_even(number)) : 0;
    } else {
        if (number < Number(1))
            return i64(number) < i64(lowest<T>()) ? lowest<T>() : Value(number);
        return ui64(number) > ui64(highest<T>()) ? highest<T>() : Value(number);
    }
}

// A float that any narrower format rounds as it would the number itself.
template <typename Number> HIPLENS_FUNCTION float sticky_float(Number number)
{
    if constexpr (is_same_v<Number, float>)
        return number;
    else
        return round_to_odd(double(number));
}

// The position of a packed element's lowest bit. pk_i4 keeps the even element in the high half.
template <typename T> HIPLENS_FUNCTION ui64 first_bit(i64 index)
{
    return ui64(is_same_v<T, pk_i4> ? index ^ 1 : index) * bits_v<T>;
}

// Replaces some bits of a byte whose other bits belong to other threads.
HIPLENS_FUNCTION void store_bits(ui8 *byte, unsigned mask, unsigned bits)
{
#if defined(__CUDA_ARCH__)
    unsigned before = reinterpret_cast<ui64>(byte) % 4;
    unsigned *word = reinterpret_cast<unsigned *>(byte - before);
    atomicAnd(word, ~(mask << 8 * before));
    atomicOr(word, bits << 8 * before);
#elif !defined(__CUDACC_RTC__)
    __atomic_fetch_and(byte, ui8(~mask), __ATOMIC_RELAXED);
    __atomic_fetch_or(byte, ui8(bits), __ATOMIC_RELAXED);
#endif
}

} // namespace detail

template <typename T, typename From> HIPLENS_FUNCTION T convert(From from)
{
    constexpr detail::Kind kind = detail::Traits<T>::kind;
    if constexpr (is_same_v<T, From>)
        return from;
    else if constexpr (kind == detail::Kind::real)
        return T(value(from));
    else if constexpr (kind == detail::Kind::integer)
        return T(detail::nearest_integer<T>(value(from)));
    else if constexpr (kind == detail::Kind::foreign)
        return T(detail::sticky_float(value(from)));
    else if constexpr (is_float_v<T>)
        return from_bits<T>(T::codec::encode(detail::sticky_float(value(from))));
    else
        return from_bits<T>(T::codec::encode(detail::nearest_integer<T>(value(from))));
}

template <typename T> HIPLENS_FUNCTION T load_raw(const T *tensor, i64 index)
{
    if constexpr (bits_v<T> >= 8) {
        return tensor[index];
    } else {
        ui64 bit = detail::first_bit<T>(index);
        unsigned shift = bit % 8;
        unsigned window = tensor[bit / 8].bits;
        if (bits_v<T> == 6 && shift > 2)
            window |= unsigned(tensor[bit / 8 + 1].bits) << 8;
        return from_bits<T>(window >> shift & ((1 << bits_v<T>)-1));
    }
}

template <typename T> HIPLENS_FUNCTION void store_raw(T *tensor, i64 index, T element)
{
    if constexpr (bits_v<T> >= 8) {
        tensor[index] = element;
    } else {
        ui64 bit = detail::first_bit<T>(index);
        unsigned mask = ((1u << bits_v<T>)-1) << bit % 8;
        unsigned window = unsigned(element.bits) << bit % 8 & mask;
        detail::store_bits(&tensor[bit / 8].bits, mask & 0xff, window & 0xff);
        if (mask >> 8)
            detail::store_bits(&tensor[bit / 8 + 1].bits, mask >> 8, window >> 8);
    }
}

template <typename T> HIPLENS_FUNCTION value_t<T> load(const T *tensor, i64 index)
{
    return value(load_raw(tensor, index));
}

template <typename T, typename From> HIPLENS_FUNCTION void store(T *tensor, i64 index, From from)
{
    store_raw(tensor, index, convert<T>(from));
}

} // namespace hiplens
