// All that hiplens has of this CUDA header is in another.
#pragma once

#include "cuda_runtime.h"
