// Functions of ROCm's device libraries that HIP's headers call, and that clang declared up to 22.
#pragma once

// clang-format off
typedef _Float16 hiplens_halves __attribute__((ext_vector_type(2)));
typedef short hiplens_shorts __attribute__((ext_vector_type(2)));

#define HIPLENS_HALF(name) \
    __device__ _Float16 __ocml_##name##_f16(_Float16); \
    __device__ hiplens_halves __ocml_##name##_2f16(hiplens_halves);
#define HIPLENS_FLOAT(name) __device__ float __ocml_##name##_f32(float); HIPLENS_HALF(name)
#define HIPLENS_DOUBLE(name) __device__ double __ocml_##name##_f64(double); HIPLENS_HALF(name)

extern "C" {
HIPLENS_HALF(cos) HIPLENS_HALF(sin) HIPLENS_HALF(sqrt) HIPLENS_HALF(rsqrt) HIPLENS_HALF(trunc)
HIPLENS_FLOAT(exp) HIPLENS_FLOAT(exp2) HIPLENS_FLOAT(exp10)
HIPLENS_FLOAT(log) HIPLENS_FLOAT(log2) HIPLENS_FLOAT(log10)
HIPLENS_DOUBLE(ceil) HIPLENS_DOUBLE(floor) HIPLENS_DOUBLE(rint)
__device__ float __ocml_fma_f32(float, float, float);
__device__ _Float16 __ocml_fma_f16(_Float16, _Float16, _Float16);
__device__ hiplens_halves __ocml_fma_2f16(hiplens_halves, hiplens_halves, hiplens_halves);
__device__ hiplens_shorts __ocml_isinf_2f16(hiplens_halves);
__device__ hiplens_shorts __ocml_isnan_2f16(hiplens_halves);
__device__ hiplens_halves __ocml_fabs_2f16(hiplens_halves);
__device__ float __ockl_fdot2(hiplens_halves, hiplens_halves, float, bool);
}

#undef HIPLENS_HALF
#undef HIPLENS_FLOAT
#undef HIPLENS_DOUBLE
// clang-format on
