/* Matches a kernel's parameters to the tensors and params of a shipped operation. */
#pragma once

#include "scaffold/leaf.h"

/* Binds every pointer, and the numbers that the binding's operation has a value for. Fails if the
 * kernel's pointers do not fit its tensors. */
bool operation_match(Bindings *binding, const Kernel *kernel, Error **error);
