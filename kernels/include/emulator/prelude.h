/* Precompiled, and read before every source that the emulator compiles. */
#include <hip/hip_runtime.h>
