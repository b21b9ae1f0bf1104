#include <hiplens/indices.h>

using namespace hiplens;

struct Size {
    index_t height, width;
};

__global__ void convolve_reference(const double *x, const double *filter, double *y,
                                   double *magnitude, Size image, Size taps)
{
    const index_t flat = thread_index(), width = image.width + taps.width - 1;
    if (flat >= (image.height + taps.height - 1) * width)
        return;

    double sum = 0, squares = 0;
    for (index_t i = 0; i < taps.height; i++)
        for (index_t j = 0; j < taps.width; j++) {
            const index_t row = flat / width - i, column = flat % width - j;
            if (row < 0 || row >= image.height || column < 0 || column >= image.width)
                continue;
            const double term = x[row * image.width + column] * filter[i * taps.width + j];
            sum += term;
            squares += term * term;
        }
    y[flat] = sum;
    magnitude[flat] = fabs(sum) + sqrt(squares);
}
