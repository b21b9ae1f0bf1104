// A launcher is a host function that takes the config's args and then a stream. This one calls the
// vendor's BLAS, which is column-major: c = a b in rows is c' = b' a' in columns.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cublas_v2.h>

int gemm(const __half *a, const __half *b, float *c, int m, int n, int k, hipStream_t stream)
{
    static cublasHandle_t handle;
    if (!handle)
        cublasCreate(&handle);
    cublasSetStream(handle, stream);
    const float one = 1, zero = 0;
    return cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, CUDA_R_16F, n, a,
                        CUDA_R_16F, k, &zero, c, CUDA_R_32F, n, CUBLAS_COMPUTE_32F,
                        CUBLAS_GEMM_DEFAULT);
}
#else
#include <rocblas/rocblas.h>

int gemm(const __half *a, const __half *b, float *c, int m, int n, int k, hipStream_t stream)
{
    static rocblas_handle handle;
    if (!handle)
        rocblas_create_handle(&handle);
    rocblas_set_stream(handle, stream);
    const float one = 1, zero = 0;
    return rocblas_gemm_ex(handle, rocblas_operation_none, rocblas_operation_none, n, m, k, &one, b,
                           rocblas_datatype_f16_r, n, a, rocblas_datatype_f16_r, k, &zero, c,
                           rocblas_datatype_f32_r, n, c, rocblas_datatype_f32_r, n,
                           rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0, 0);
}
#endif
