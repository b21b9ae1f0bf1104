// x is [outer, channels, inner], and WIDTH divides inner, so a vector lies within one channel.
#include <hiplens/rows.h>

using namespace hiplens;

// A block for each channel, whose n elements are its row.
template <typename T, int WIDTH, typename A = value_t<T>>
__global__ void __launch_bounds__(512)
    batch_norm_training(const T *x, const T *gamma, const T *beta, const T *old_mean,
                        const T *old_var, T *y, T *new_mean, T *new_var, index_t inner, index_t n,
                        double momentum, A eps)
{
    const index_t channel = blockIdx.x, channels = gridDim.x;
    const auto at = [=](index_t j) { return (j / inner * channels + channel) * inner + j % inner; };
    const auto row = hold_row(n, [&](index_t j) { return load_vector<WIDTH>(x + at(j)); });

    const A mean = row.mean();
    const A variance = row.variance(mean);
    const A scale = (gamma ? load(gamma, channel) : 1) / sqrt(variance + eps);
    const A shift = beta ? load(beta, channel) : 0;
    row.each([&](Vector<A, WIDTH> values, index_t j) {
        store_vector(y + at(j), (values - mean) * scale + shift);
    });

    if (threadIdx.x == 0) {
        const A keep = 1 - momentum, take = momentum;
        new_mean[channel] = convert<T>(keep * load(old_mean, channel) + take * mean);
        new_var[channel] = convert<T>(keep * load(old_var, channel) + take * variance);
    }
}

// A thread for each vector. The four tensors of the channels come all together or not at all.
template <typename T, int WIDTH, typename A = value_t<T>>
__global__ void batch_norm_inference(const T *x, const T *gamma, const T *beta, const T *mean,
                                     const T *var, T *y, index_t channels, index_t inner,
                                     index_t count, A eps)
{
    const index_t first = thread_index() * WIDTH;
    if (first >= count)
        return;
    const auto values = load_vector<WIDTH>(x + first);
    const index_t channel = first / inner % channels;
    const auto of_channel = [=](const T *tensor, A absent) {
        return tensor ? load(tensor, channel) : absent;
    };
    const A scale = of_channel(gamma, 1) / sqrt(of_channel(var, 1) + eps);
    store_vector(y + first, (values - of_channel(mean, 0)) * scale + of_channel(beta, 0));
}
