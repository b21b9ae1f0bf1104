// CUB on AMD's GPUs is hipCUB. cuda_runtime.h gives it CUB's name.
#pragma once

#include <cuda_runtime.h>
#include <hipcub/hipcub.hpp>
