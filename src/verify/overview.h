/* One pass over a reference's values, wherever they are. */
#pragma once

#include "../kernels/include/utility/grade.h"
#include "tensor/handle.h"

/* Only a size below `limit` can be the largest. */
Overview overview_of(const TensorHandle *tensor, double limit);
