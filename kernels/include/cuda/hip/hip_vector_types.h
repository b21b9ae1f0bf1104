// CUDA has all of this built in.
#pragma once

#include "hip_runtime.h"
