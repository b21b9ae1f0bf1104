// Sizes that a config's `dynamicity` may compile in.
//
//     __global__ void scale(float *x, int n)
//     {
//         n = HIPLENS_SIZE(n);
//
// HIPLENS_SIZE(n) is the constant HIPLENS_STATIC_n where hiplens defines it, and else the variable
// n. It has the variable's type. HIPLENS_IS_STATIC(n) tells which, as a constant expression.
#pragma once

#define HIPLENS_IS_STATIC(name) (HIPLENS_CONSTANT(HIPLENS_STATIC_##name) >= 0)
#define HIPLENS_SIZE(name)                                                                         \
    (HIPLENS_CONSTANT(HIPLENS_STATIC_##name) >= 0                                                  \
         ? static_cast<decltype(+name)>(HIPLENS_CONSTANT(HIPLENS_STATIC_##name))                   \
         : +name)

// A macro cannot ask whether another is defined, but it can read the text that it expands to.
#define HIPLENS_QUOTE(...) #__VA_ARGS__
#define HIPLENS_CONSTANT(...)                                                                      \
    hiplens::detail::Constant<hiplens::detail::number_in(HIPLENS_QUOTE(__VA_ARGS__))>::value

namespace hiplens::detail
{

// The number that the text starts with, or -1.
__host__ __device__ constexpr long long number_in(const char *text)
{
    long long number = -1;
    for (; *text >= '0' && *text <= '9'; text++)
        number = (number < 0 ? 0 : number * 10) + (*text - '0');
    return number;
}

template <long long Value> struct Constant {
    static constexpr long long value = Value;
};

} // namespace hiplens::detail
