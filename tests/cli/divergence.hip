// Wave operations under every kind of divergent control flow. Each folds which lanes were active,
// and a neighbour's state, into a hash, so one lane that meets the wrong others changes the result.
// Loops are kept rolled: NVIDIA promises no convergence, and lanes that its compiler sends into a
// remainder loop no longer meet the others.
#include <hip/hip_runtime.h>

static __device__ unsigned meet(unsigned state)
{
    unsigned active = __ballot(1), odd = __ballot(state >> 7 & 1);
    unsigned later = active & ~((2u << threadIdx.x % 32) - 1);
    unsigned other = __shfl(state, __ffs(later ? later : active) - 1);
    return (state ^ active) * 2654435761u + (odd ^ other >> 3);
}

static __device__ unsigned branches(unsigned key, unsigned state)
{
    if (key & 1) {
        state = meet(state);
        if (key & 2)
            state = meet(state + 1) * 3;
        state = meet(state);
    } else if (key & 4) {
        state = meet(meet(state) ^ 5) + 7;
    }
    return meet(state);
}

static __device__ unsigned unequal_turns(unsigned key, unsigned state)
{
#pragma unroll 1
    for (unsigned i = 0; i < key % 7; i++)
        state = meet(state);
    return meet(state);
}

static __device__ unsigned branch_in_loop(unsigned key, unsigned state)
{
#pragma unroll 1
    for (unsigned i = 0; i < 9; i++)
        if (key >> i & 1)
            state = meet(state);
    return state;
}

static __device__ unsigned nested_loops(unsigned key, unsigned state)
{
#pragma unroll 1
    for (unsigned i = 0; i < key % 4 + 1; i++) {
#pragma unroll 1
        for (unsigned j = 0; j < (key >> (2 * i + 2)) % 4; j++)
            state = meet(state);
        state = meet(state + i);
    }
    return state;
}

static __device__ unsigned three_deep(unsigned key, unsigned state)
{
#pragma unroll 1
    for (unsigned i = 0; i < 3; i++)
        if (key >> i & 1)
#pragma unroll 1
            for (unsigned j = 0; j < (key >> 4) % 3 + 1; j++)
#pragma unroll 1
                for (unsigned k = 0; k < (key >> (8 + j + i)) % 3; k++)
                    state = meet(state + k);
    return meet(state);
}

static __device__ unsigned jumps(unsigned key, unsigned state)
{
#pragma unroll 1
    for (unsigned i = 0; i < 10; i++) {
        if ((key >> i) % 8 == 0)
            break;
        if ((key >> (i + 11)) % 4 == 0)
            continue;
        state = meet(state);
    }
    return meet(state);
}

static __device__ unsigned until_all_agree(unsigned key, unsigned state)
{
    for (key %= 4096; __any(key > 0); key /= 3)
        if (key % 2)
            state = meet(state);
    return state;
}

__global__ void diverge(const unsigned *x, unsigned *y)
{
    unsigned key = x[blockIdx.x * 64 + threadIdx.x], state = key * 40503;
    y += blockIdx.x * 8 * 64 + threadIdx.x;
    y[0 * 64] = branches(key, state);
    y[1 * 64] = unequal_turns(key, state);
    y[2 * 64] = branch_in_loop(key, state);
    y[3 * 64] = nested_loops(key, state);
    y[4 * 64] = three_deep(key, state);
    y[5 * 64] = jumps(key, state);
    y[6 * 64] = until_all_agree(key, state);
    y[7 * 64] = 0;
    if (key % 5 == 0)
        return;
    y[7 * 64] = meet(state);
}
