// Cooperative groups have the same names in CUDA and HIP.
#pragma once

#include <hip/hip_cooperative_groups.h>
