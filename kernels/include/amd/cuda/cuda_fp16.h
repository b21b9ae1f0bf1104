// The half types have the same names in CUDA and HIP.
#pragma once

#include <hip/hip_fp16.h>
