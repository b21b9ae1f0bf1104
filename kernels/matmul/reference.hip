// Each thread sums 4 x 4 elements of c, so that a load serves four products and large shapes stay
// quick. A thread at an edge repeats the last row or column, and drops the repeats at the end.
__global__ void matmul_reference(const double *a, const double *b, double *c, double *magnitude,
                                 long long m, long long n, long long k, bool transpose_lhs,
                                 bool transpose_rhs, double alpha, double beta)
{
    const unsigned across = (n + 31) / 32, down = (m + 63) / 64;
    const long long left = blockIdx.x % across * 32LL + threadIdx.x * 4;
    const long long top = blockIdx.x / across % down * 64LL + threadIdx.y * 4;
    const long long matrix = blockIdx.x / across / down;
    if (top >= m || left >= n)
        return;

    const double *rows[4], *columns[4];
    for (int i = 0; i < 4; i++) {
        rows[i] = a + matrix * m * k + (top + i < m ? top + i : m - 1) * (transpose_lhs ? 1 : k);
        columns[i] =
            b + matrix * k * n + (left + i < n ? left + i : n - 1) * (transpose_rhs ? k : 1);
    }

    double sums[4][4] = {}, squares[4][4] = {};
#pragma unroll 1
    for (long long p = 0; p < k; p++) {
#pragma unroll
        for (int e = 0; e < 16; e++) {
            const double x = rows[e / 4][p * (transpose_lhs ? m : 1)];
            const double y = columns[e % 4][p * (transpose_rhs ? 1 : n)];
            sums[e / 4][e % 4] += x * y;
            squares[e / 4][e % 4] += (x * x) * (y * y);
        }
    }

#pragma unroll
    for (int e = 0; e < 16; e++) {
        const int i = e / 4, j = e % 4;
        if (top + i >= m || left + j >= n)
            continue;
        const long long at = (matrix * m + top + i) * n + left + j;
        const double old = beta == 0 ? 0 : beta * c[at];
        c[at] = alpha * sums[i][j] + old;
        magnitude[at] = fabs(c[at]) + sqrt(alpha * alpha * squares[i][j] + old * old);
    }
}
