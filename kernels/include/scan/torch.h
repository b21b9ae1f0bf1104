// For `hiplens new` alone: enough of PyTorch's host interface for clang to keep a file's launches,
// and to make the instances that its dispatch macros ask for. No kernel is compiled with it.
#pragma once
#pragma clang system_header

#include <algorithm>
#include <cstdint>
#include <cuda_runtime.h>
#include <optional>
#include <stand_ins/pytorch.h>
#include <string>
#include <vector>

namespace c10
{
// clang-format off
#define HIPLENS_SCALAR_TYPES(EACH) \
    EACH(Byte, uint8_t) EACH(Char, int8_t) EACH(Short, int16_t) EACH(Int, int32_t) EACH(Long, int64_t) \
    EACH(UInt16, uint16_t) EACH(UInt32, uint32_t) EACH(UInt64, uint64_t) EACH(Bool, bool) \
    EACH(Float, float) EACH(Double, double) EACH(Half, c10::Half) EACH(BFloat16, c10::BFloat16) \
    EACH(Float8_e4m3fn, c10::Float8_e4m3fn) EACH(Float8_e4m3fnuz, c10::Float8_e4m3fnuz) \
    EACH(Float8_e5m2, c10::Float8_e5m2) EACH(Float8_e5m2fnuz, c10::Float8_e5m2fnuz)
// clang-format on

#define HIPLENS_ENUMERATOR(NAME, TYPE) NAME,
enum class ScalarType : int8_t {
    HIPLENS_SCALAR_TYPES(HIPLENS_ENUMERATOR)
};

template <ScalarType> struct hiplens_type_of;
#define HIPLENS_TYPE_OF(NAME, TYPE)                                                                \
    constexpr ScalarType k##NAME = ScalarType::NAME;                                               \
    template <> struct hiplens_type_of<ScalarType::NAME> {                                         \
        typedef TYPE type;                                                                         \
    };
HIPLENS_SCALAR_TYPES(HIPLENS_TYPE_OF)
constexpr ScalarType kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble, kUInt8 = kByte,
                     kInt8 = kChar, kInt32 = kInt, kInt64 = kLong;

using std::nullopt;
using std::optional;
using IntArrayRef = std::vector<int64_t>;

namespace cuda
{
struct CUDAStream {
    operator hipStream_t() const;
    hipStream_t stream() const;
};
CUDAStream getCurrentCUDAStream(int device = -1);
hipDeviceProp_t *getCurrentDeviceProperties();
} // namespace cuda
} // namespace c10

namespace at
{
using namespace c10;

struct Tensor {
    void *data_ptr() const;
    template <class T> T *data_ptr() const;
    template <class T> T *mutable_data_ptr() const;
    template <class T> const T *const_data_ptr() const;
    template <class T> T *data() const;
    int64_t size(int64_t) const;
    int64_t stride(int64_t) const;
    IntArrayRef sizes() const;
    IntArrayRef strides() const;
    int64_t numel() const;
    int64_t dim() const;
    int64_t element_size() const;
    int64_t get_device() const;
    bool defined() const;
    bool is_contiguous() const;
    Tensor contiguous() const;
    ScalarType scalar_type() const;
    ScalarType dtype() const;
    ScalarType type() const;
};
} // namespace at

namespace torch
{
using namespace at;
}

#define TORCH_CHECK(...)
#define C10_CUDA_KERNEL_LAUNCH_CHECK()

#define AT_PRIVATE_CASE_TYPE_USING_HINT(TYPE, NAME, ...)                                           \
    {                                                                                              \
        using NAME = typename c10::hiplens_type_of<TYPE>::type;                                    \
        __VA_ARGS__();                                                                             \
    }
#define AT_DISPATCH_CASE(TYPE, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(TYPE, scalar_t, __VA_ARGS__)
#define AT_DISPATCH_SWITCH(TYPE, NAME, ...) [&] { __VA_ARGS__ }()

// The usual type comes first, since a draft takes the first instance.
#define AT_DISPATCH_CASE_FLOATING_TYPES(...)                                                       \
    AT_DISPATCH_CASE(c10::kFloat, __VA_ARGS__) AT_DISPATCH_CASE(c10::kDouble, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...)                                               \
    AT_DISPATCH_CASE(c10::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(c10::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                                       \
    AT_DISPATCH_CASE(c10::kInt, __VA_ARGS__)                                                       \
    AT_DISPATCH_CASE(c10::kLong, __VA_ARGS__)                                                      \
    AT_DISPATCH_CASE(c10::kShort, __VA_ARGS__)                                                     \
    AT_DISPATCH_CASE(c10::kChar, __VA_ARGS__) AT_DISPATCH_CASE(c10::kByte, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...)                                                            \
    AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__)

#define HIPLENS_DISPATCH(CASES, TYPE, NAME, ...)                                                   \
    AT_DISPATCH_SWITCH(TYPE, NAME, AT_DISPATCH_CASE_##CASES(__VA_ARGS__))
#define HIPLENS_DISPATCH_AND(CASES, A, B, C, TYPE, NAME, ...)                                      \
    AT_DISPATCH_SWITCH(TYPE, NAME,                                                                 \
                       AT_DISPATCH_CASE_##CASES(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__)      \
                           AT_DISPATCH_CASE(B, __VA_ARGS__) AT_DISPATCH_CASE(C, __VA_ARGS__))

#define AT_DISPATCH_FLOATING_TYPES(...) HIPLENS_DISPATCH(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...)                                                    \
    HIPLENS_DISPATCH(REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) HIPLENS_DISPATCH(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) HIPLENS_DISPATCH(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) HIPLENS_DISPATCH_AND(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(A, ...) AT_DISPATCH_FLOATING_TYPES_AND3(A, A, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(A, ...) AT_DISPATCH_FLOATING_TYPES_AND2(A, A, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...)                                                   \
    AT_DISPATCH_FLOATING_TYPES_AND(c10::kHalf, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) HIPLENS_DISPATCH_AND(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(A, ...) AT_DISPATCH_ALL_TYPES_AND3(A, A, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(A, ...) AT_DISPATCH_ALL_TYPES_AND2(A, A, __VA_ARGS__)
