#include <hip/hip_runtime.h>

__device__ float widen(unsigned short bits)
{
    return __uint_as_float(unsigned(bits) << 16);
}

// For finite values.
__device__ unsigned short narrow(float value)
{
    unsigned bits = __float_as_uint(value);
#if FIXED
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#else
    return bits >> 16; // BUG
#endif
}

// c = a b, element by element, in bf16.
__global__ void multiply(const unsigned short *a, const unsigned short *b, unsigned short *c, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = narrow(widen(a[i]) * widen(b[i]));
}
