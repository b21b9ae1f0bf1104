// hipCUB on NVIDIA's GPUs is CUB. On AMD's it is a library that has to be installed.
#pragma once

#ifdef __CUDACC__
#include <cub/cub.cuh>

namespace hipcub = cub;
#endif
