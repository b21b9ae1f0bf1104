// Cooperative groups have the same names in HIP and CUDA.
#pragma once

#include "hip_runtime.h"

#include <cooperative_groups.h>
