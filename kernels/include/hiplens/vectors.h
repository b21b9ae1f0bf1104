// Several neighbouring elements in one access. Memory only reaches its bandwidth when each thread
// asks for 16 bytes at a time.
#pragma once

#include <hiplens/formats.h>

namespace hiplens
{

// How many elements fill the widest access.
template <typename T> constexpr int full_width = 16 / sizeof(T);

// Values in registers, with element-wise arithmetic. A scalar stands for a vector of copies.
template <typename A, int WIDTH> struct Vector {
    using Element = A;
    static constexpr int width = WIDTH;
    A at[WIDTH];

    Vector() = default;
    __device__ Vector(A value)
    {
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            at[i] = value;
    }

    // f(element), or f(element, the same element of another vector), for each element.
    template <typename F, typename... Others>
    __device__ __forceinline__ Vector map(F f, const Others &...others) const
    {
        Vector result;
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            result.at[i] = f(at[i], others.at[i]...);
        return result;
    }

    __device__ __forceinline__ Vector operator+(const Vector &other) const
    {
        return map([](A a, A b) { return a + b; }, other);
    }
    __device__ __forceinline__ Vector operator-(const Vector &other) const
    {
        return map([](A a, A b) { return a - b; }, other);
    }
    __device__ __forceinline__ Vector operator*(const Vector &other) const
    {
        return map([](A a, A b) { return a * b; }, other);
    }
};

// Elements as they lie in memory. The alignment is what lets the compiler use one instruction.
template <typename T, int WIDTH>
struct alignas(sizeof(T) * WIDTH < 16 ? sizeof(T) * WIDTH : 16) Packet {
    T at[WIDTH];
};

// WIDTH elements, widened for arithmetic. `from` is a multiple of WIDTH elements into its tensor.
template <int WIDTH, typename T, typename A = value_t<T>>
__device__ __forceinline__ Vector<A, WIDTH> load_vector(const T *from)
{
    const auto packet = *reinterpret_cast<const Packet<T, WIDTH> *>(from);
    Vector<A, WIDTH> values;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        values.at[i] = convert<A>(packet.at[i]);
    return values;
}

// Rounds the values to T and stores them; `to` is aligned as for load_vector.
template <typename T, typename A, int WIDTH>
__device__ __forceinline__ void store_vector(T *to, const Vector<A, WIDTH> &values)
{
    Packet<T, WIDTH> packet;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        packet.at[i] = convert<T>(values.at[i]);
#ifdef __CUDA_ARCH__
    // In unrolled code NVIDIA's compiler splits a plain store into words, but not this intrinsic.
    if constexpr (sizeof packet == 16)
        __stwb(reinterpret_cast<uint4 *>(to), bit_cast<uint4>(packet));
    else if constexpr (sizeof packet == 8 && WIDTH > 1)
        __stwb(reinterpret_cast<uint2 *>(to), bit_cast<uint2>(packet));
    else
#endif
        *reinterpret_cast<Packet<T, WIDTH> *>(to) = packet;
}

} // namespace hiplens
