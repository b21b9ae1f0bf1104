// For `hiplens new` alone: the type of a name that a launch uses and nothing declares. It takes
// part in any expression, so that clang keeps the launch. No kernel is compiled with it.
#pragma once

struct hiplens_unknown {
    template <class T> operator T() const;
    template <class... T> hiplens_unknown operator()(T...) const;
    template <class T> hiplens_unknown operator[](T) const;
};

#define HIPLENS_UNKNOWN_OPERATOR(SIGN)                                                             \
    hiplens_unknown operator SIGN(hiplens_unknown, hiplens_unknown);                               \
    template <class T> hiplens_unknown operator SIGN(hiplens_unknown, T);                          \
    template <class T> hiplens_unknown operator SIGN(T, hiplens_unknown);
HIPLENS_UNKNOWN_OPERATOR(+)
HIPLENS_UNKNOWN_OPERATOR(-)
HIPLENS_UNKNOWN_OPERATOR(*)
HIPLENS_UNKNOWN_OPERATOR(/)
