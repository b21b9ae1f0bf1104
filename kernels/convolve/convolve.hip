// A thread for each output. Neighbouring threads read neighbouring elements of x and the same tap,
// so the cache serves most reads.
#include <hiplens/indices.h>
#include <hiplens/reduce.h>

using namespace hiplens;

struct Size {
    index_t height, width;
};

// The taps along one axis that fall inside x. Clipping the loop keeps tests out of its body.
struct Taps {
    index_t begin, end;

    __device__ Taps(index_t out, index_t length, index_t taps)
        : begin(out < length ? 0 : out - length + 1), end(out < taps ? out + 1 : taps)
    {
    }
};

template <typename T, typename Out, typename A = sum_t<T>>
__global__ void convolve(const T *x, const T *filter, Out *y, Size image, Size taps)
{
    const Size out = {image.height + taps.height - 1, image.width + taps.width - 1};
    const index_t row = thread_index() / out.width, column = thread_index() % out.width;
    if (row >= out.height)
        return;

    const Taps down(row, image.height, taps.height), across(column, image.width, taps.width);
    A sum = 0;
    for (index_t i = down.begin; i < down.end; i++)
        for (index_t j = across.begin; j < across.end; j++)
            sum +=
                A(load(x, (row - i) * image.width + column - j)) * load(filter, i * taps.width + j);
    store(y, thread_index(), sum);
}
