/* The arithmetic that an instruction does. A fused multiply-add is two FLOPs; an add, a multiply or
 * a transcendental is one; comparisons, conversions and integer VALU instructions are none. */
#pragma once

#include "target/performance.h"
#include "worker/emu/machine/isa/instruction.h"

typedef struct {
    int per_lane; /* for each active lane */
    int per_wave; /* of a matrix instruction, which ignores the exec mask */
    Pipe pipe;
} Flops;

Flops flops_of(const Instruction *instruction, int wave);

/* For each instruction, whether it is floating-point arithmetic that only serves to divide
 * integers. The array is the caller's. */
bool *flops_find_integer_divisions(const Instruction *instructions, int count);
