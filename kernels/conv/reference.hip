// A thread for each element of the result. Every problem is given three spatial axes.
struct Sizes {
    long long g, n, k, c;
    long long image[3], filter[3], out[3], strides[3], dilations[3], pads[3];
};

enum {
    forward,
    backward_data,
    backward_weight
};

struct Sum {
    double total = 0, squares = 0;

    __device__ void add(double term)
    {
        total += term;
        squares += term * term;
    }
};

__device__ long long volume(const long long *extents)
{
    return extents[0] * extents[1] * extents[2];
}

// The flat position in the image that output position o meets under filter position f, or -1.
__device__ long long image_position(const Sizes &s, long long o, long long f)
{
    long long position = 0, step = 1;
#pragma unroll 1
    for (int d = 2; d >= 0; o /= s.out[d], f /= s.filter[d], step *= s.image[d--]) {
        const long long i =
            o % s.out[d] * s.strides[d] + f % s.filter[d] * s.dilations[d] - s.pads[d];
        if (i < 0 || i >= s.image[d])
            return -1;
        position += i * step;
    }
    return position;
}

// The other way: the output position that meets image position i under f, or -1.
__device__ long long output_position(const Sizes &s, long long i, long long f)
{
    long long position = 0, step = 1;
#pragma unroll 1
    for (int d = 2; d >= 0; i /= s.image[d], f /= s.filter[d], step *= s.out[d--]) {
        const long long start = i % s.image[d] + s.pads[d] - f % s.filter[d] * s.dilations[d];
        if (start < 0 || start % s.strides[d] != 0 || start / s.strides[d] >= s.out[d])
            return -1;
        position += start / s.strides[d] * step;
    }
    return position;
}

__global__ void conv_reference(double *x, double *w, double *y, const double *d, const double *bias,
                               double *magnitude, Sizes s, int direction, double alpha, double beta,
                               bool clamps, double lo, double hi)
{
    const long long pixels = volume(s.image), taps = volume(s.filter), outs = volume(s.out);
    const long long outers = direction == backward_weight ? s.k : s.n;
    const long long channels = direction == forward ? s.k : s.c;
    const long long places = direction == forward         ? outs
                             : direction == backward_data ? pixels
                                                          : taps;
    const long long at = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
    const long long place = at % places, channel = at / places % channels;
    const long long outer = at / places / channels % outers, g = at / places / channels / outers;
    if (g >= s.g)
        return;

    const auto x_at = [&](long long n, long long c, long long i) {
        return x[((g * s.n + n) * s.c + c) * pixels + i];
    };
    const auto w_at = [&](long long k, long long c, long long f) {
        return w[((g * s.k + k) * s.c + c) * taps + f];
    };
    const auto y_at = [&](long long n, long long k, long long o) {
        return y[((g * s.n + n) * s.k + k) * outs + o];
    };
    Sum sum;
    if (direction == forward) {
        for (long long f = 0; f < taps; f++)
            if (const long long i = image_position(s, place, f); i >= 0)
                for (long long c = 0; c < s.c; c++)
                    sum.add(alpha * x_at(outer, c, i) * w_at(channel, c, f));
    } else if (direction == backward_data) {
        for (long long f = 0; f < taps; f++)
            if (const long long o = output_position(s, place, f); o >= 0)
                for (long long k = 0; k < s.k; k++)
                    sum.add(alpha * y_at(outer, k, o) * w_at(k, channel, f));
    } else {
        for (long long o = 0; o < outs; o++)
            if (const long long i = image_position(s, o, place); i >= 0)
                for (long long n = 0; n < s.n; n++)
                    sum.add(alpha * y_at(n, outer, o) * x_at(n, channel, i));
    }

    if (d)
        sum.add(beta * d[at]);
    if (bias)
        sum.add(bias[direction == backward_weight ? g * s.k + outer : g * channels + channel]);
    magnitude[at] = fabs(sum.total) + sqrt(sum.squares);
    if (clamps)
        sum.total = sum.total > lo ? fmin(sum.total, hi) : lo;
    (direction == forward ? y : direction == backward_data ? x : w)[at] = sum.total;
}
