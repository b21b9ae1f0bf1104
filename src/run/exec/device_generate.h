/* Generates and decodes tensors on the device, with the same results as on the host, bit for bit.
 * Each call waits for its work. */
#pragma once

#include "../kernels/include/utility/elements.h"
#include "run/exec/device_tensor.h"

/* False for values that come from a file, an expression or a long list, and for a tensor whose
 * elements overlap or are sparse. Those must be uploaded. */
bool device_generate_supports(const TensorSpec *spec);

/* Gives the tensor its generator's values and its guard bytes: all that uploading the result of
 * device_tensor_encode would. A tensor in a packed format must have guard bands. */
bool device_generate(const DeviceTensor *device_tensor, Error **error);

/* Writes at `to` the `count` doubles that generator_values gives from flat index `first`. */
bool device_generate_values(Device *device, const TensorSpec *spec, int64_t first, int64_t count,
                            Address to, Error **error);

/* Writes at `to` the `count` doubles that tensor_read gives from flat index `first`. This takes any
 * tensor. */
bool device_decode(const DeviceTensor *device_tensor, int64_t first, int64_t count, Address to,
                   Error **error);

/* The tensor as an argument for a utility kernel. */
Elements device_elements(const DeviceTensor *device_tensor);
