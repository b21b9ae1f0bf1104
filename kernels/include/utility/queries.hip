// Checks, compares and reduces tensors that stay on a device. queries.h describes each kernel.
#include "queries.h"

template <typename T> __device__ T *at(uint64_t address)
{
    return reinterpret_cast<T *>(address);
}

__device__ uint64_t load(const Codes &codes, int64_t i)
{
    switch (codes.width) {
    case 1:
        return at<uint8_t>(codes.address)[i];
    case 2:
        return at<uint16_t>(codes.address)[i];
    case 4:
        return at<uint32_t>(codes.address)[i];
    default:
        return at<uint64_t>(codes.address)[i];
    }
}

__device__ void store(const Codes &codes, int64_t i, uint64_t code)
{
    switch (codes.width) {
    case 1:
        at<uint8_t>(codes.address)[i] = uint8_t(code);
        break;
    case 2:
        at<uint16_t>(codes.address)[i] = uint16_t(code);
        break;
    case 4:
        at<uint32_t>(codes.address)[i] = uint32_t(code);
        break;
    default:
        at<uint64_t>(codes.address)[i] = code;
    }
}

// Combines the values of a block's threads. Thread 0 gets the result.
template <typename T, typename Add> __device__ T combine(const T &own, Add add)
{
    __shared__ T parts[QUERY_THREADS];
    parts[threadIdx.x] = own;
    for (unsigned half = QUERY_THREADS / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            add(&parts[threadIdx.x], &parts[threadIdx.x + half]);
    }
    return parts[threadIdx.x];
}

// Adds each thread's two numbers to the two in the scratch memory.
__device__ void add_up(uint64_t scratch, uint64_t first, uint64_t second)
{
    struct Pair {
        unsigned long long first, second;
    };
    const Pair sum = combine(Pair{first, second}, [](Pair *to, const Pair *part) {
        to->first += part->first;
        to->second += part->second;
    });
    if (threadIdx.x == 0) {
        atomicAdd(&at<Pair>(scratch)->first, sum.first);
        atomicAdd(&at<Pair>(scratch)->second, sum.second);
    }
}

// Every step can be undone, so a change to one word always changes the sum.
__device__ uint64_t mix(uint64_t word, int64_t position)
{
    word += uint64_t(position) * 0x9E3779B97F4A7C15ULL;
    word = (word ^ word >> 32) * 0xD6E8FEB86659FD93ULL;
    word = (word ^ word >> 32) * 0xD6E8FEB86659FD93ULL;
    return word ^ word >> 32;
}

__global__ void digest(DigestQuery query)
{
    const int64_t words = query.size / 8;
    const uint64_t pattern = query.byte * 0x0101010101010101ULL;
    uint64_t sum = 0, other_bits = 0;
    for_each_item(words, [&](int64_t i) {
        const uint64_t word = at<uint64_t>(query.address)[i];
        sum += mix(word, i);
        other_bits += __popcll(word ^ pattern);
    });
    for_each_item(query.size % 8, [&](int64_t i) {
        const uint64_t byte = at<uint8_t>(query.address)[8 * words + i];
        sum += mix(byte, words + i);
        other_bits += __popcll(byte ^ query.byte);
    });
    add_up(query.scratch, sum, other_bits);
}

__global__ void pack(PackQuery query)
{
    uint64_t differing = 0, other_bits = 0;
    for_each_item(query.count, [&](int64_t i) {
        const uint64_t code = elements_code(query.from, i);
        other_bits += __popcll(code ^ query.code);
        if (query.to.address)
            store(query.to, i, code);
        else
            differing += code != load(query.compared, i);
    });
    add_up(query.scratch, differing, other_bits);
}

__global__ void spread(SpreadQuery query)
{
    for_each_item(query.count, [&](int64_t i) { elements_store(query.to, i, query.code); });
}

__global__ void gather(GatherQuery query)
{
    uint64_t *items = at<uint64_t>(query.scratch);
    for_each_item(query.count, [&](int64_t i) { items[i] = load(query.from, int64_t(items[i])); });
}

__global__ void zero(ZeroQuery query)
{
    double *values = at<double>(query.address);
    for_each_item(query.count, [&](int64_t i) {
        if (size_is_outside(values[i], query.least, query.most))
            values[i] = copysign(0.0, values[i]);
    });
}

__global__ void cut(CutQuery query)
{
    for_each_item(query.count, [&](int64_t i) {
        int64_t flat = query.first + i;
        for (int64_t c = 0; c < query.cuts.count; c++) {
            const Cut &cut = query.cuts.items[c];
            const int64_t steps = flat / cut.stride, outer = steps / cut.size;
            const int64_t index = steps - outer * cut.size - cut.first;
            if (index < 0 || index >= cut.length)
                return;
            flat += (outer * cut.length + index - steps) * cut.stride;
        }
        uint64_t *whole = at<uint64_t>(query.whole) + i, *slice = at<uint64_t>(query.slice) + flat;
        *(query.into_slice ? slice : whole) = *(query.into_slice ? whole : slice);
    });
}

__global__ void overview(OverviewQuery query)
{
    Overview own = overview_empty();
    for_each_item(query.count, [&](int64_t i) {
        overview_note(&own, query.first + i, at<double>(query.address)[i], query.limit);
    });
    own = combine(own, [](Overview *to, const Overview *part) { overview_add(to, part); });
    if (threadIdx.x == 0)
        at<Overview>(query.scratch)[blockIdx.x] = own;
}

__global__ void __launch_bounds__(QUERY_THREADS) grade(GradeQuery query)
{
    Tally own = tally_empty();
    for_each_item(query.count, [&](int64_t i) {
        const auto optional = [i](uint64_t array) {
            return array ? at<double>(array) + i : nullptr;
        };
        const uint64_t code = load(query.got, i);
        ElementValues values;
        values.got = coding_decode(&query.bound.own.coding, code);
        values.want = at<double>(query.want)[i];
        values.magnitude = optional(query.magnitude);
        values.flushed = optional(query.flushed);
        values.finite = optional(query.finite);
        values.unwritten = query.second.address && code == query.poisons[0] &&
                           load(query.second, i) == query.poisons[1];
        at<uint8_t>(query.grades)[i] = tally_grade(&own, &query.bound, query.first + i, &values);
    });
    own = combine(own, [](Tally *to, const Tally *part) { tally_add(to, part); });
    if (threadIdx.x == 0)
        at<Tally>(query.scratch)[blockIdx.x] = own;
}

__global__ void count_grades(CountGradesQuery query)
{
    __shared__ unsigned counts[2 * GRADE_COUNT];
    for (int bin = threadIdx.x; bin < 2 * GRADE_COUNT; bin += blockDim.x)
        counts[bin] = 0;
    __syncthreads();
    for_each_item(query.count, [&](int64_t i) {
        const double got = coding_decode(&query.coding, load(query.got, i));
        const bool below = got < at<double>(query.want)[i];
        atomicAdd(&counts[below * GRADE_COUNT + at<uint8_t>(query.grades)[i]], 1u);
    });
    __syncthreads();
    for (int bin = threadIdx.x; bin < 2 * GRADE_COUNT; bin += blockDim.x)
        if (counts[bin])
            atomicAdd(at<unsigned long long>(query.scratch) + bin, (unsigned long long)counts[bin]);
}

__global__ void reduce(ReduceQuery query)
{
    for_each_item(query.count, [&](int64_t i) {
        int64_t offset = 0, cell = 0;
        for (int64_t axis = query.rank - 1; axis >= 0; axis--) {
            const int64_t outer = axis ? i / query.extents[axis] : 0;
            const int64_t index = i - outer * query.extents[axis];
            offset += index * query.strides[axis];
            cell += (index >> query.shifts[axis]) * query.steps[axis];
            i = outer;
        }
        const double value = coding_decode(&query.coding, load(query.from, offset));
        const unsigned bits = value == value ? bits_of_float(plotted_value(value)) : 0x7fc00000;
        const unsigned key = bits << 1 | bits >> 31;
        unsigned *largest = at<unsigned>(query.scratch) + cell;
        // Most elements change nothing, and a read costs far less than an atomic.
        if (key > *static_cast<volatile unsigned *>(largest))
            atomicMax(largest, key);
    });
}
