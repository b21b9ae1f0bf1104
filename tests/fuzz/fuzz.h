/* Each fuzzer is a file that defines libFuzzer's entry point. `./bootstrap fuzz` runs them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
