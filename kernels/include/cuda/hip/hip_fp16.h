// __half and its functions have the same names in HIP and CUDA.
#pragma once

#include "hip_runtime.h"

#include <cuda_fp16.h>
