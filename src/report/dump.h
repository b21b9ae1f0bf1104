/* A result's tensors as .npy files: NAME.npy for each, and NAME.expected.npy for each output. */
#pragma once

#include "run/result.h"

/* Makes the folder if it is missing. */
bool dump_result(const Result *result, const char *folder, Error **error);
