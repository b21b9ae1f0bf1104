__global__ void dot_reference(const double *a, const double *b, double *c, double *magnitude,
                              long long n)
{
    double sum = 0, squares = 0;
    for (long long i = 0; i < n; i++) {
        const double term = a[i] * b[i];
        sum += term;
        squares += term * term;
    }
    *c = sum;
    *magnitude = fabs(sum) + sqrt(squares);
}
