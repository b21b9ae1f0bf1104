__global__ void scaled_matmul_reference(const double *a, const double *a_scale, const double *b,
                                        const double *b_scale, double *c, double *magnitude,
                                        long long m, long long n, long long k)
{
    const unsigned across = (n + blockDim.x - 1) / blockDim.x;
    const long long i = 1LL * (blockIdx.x / across) * blockDim.y + threadIdx.y;
    const long long j = 1LL * (blockIdx.x % across) * blockDim.x + threadIdx.x;
    if (i >= m || j >= n)
        return;

    double sum = 0, squares = 0;
    for (long long p = 0; p < k; p += 32) {
        const double scale = a_scale[(i * k + p) / 32] * b_scale[(j * k + p) / 32];
        for (int q = 0; q < 32; q++) {
            const double term = a[i * k + p + q] * b[j * k + p + q] * scale;
            sum += term;
            squares += term * term;
        }
    }
    c[i * n + j] = sum;
    magnitude[i * n + j] = fabs(sum) + sqrt(squares);
}
