/* Precompiled, and read before every source that the emulator compiles. */
#define HIP_ENABLE_WARP_SYNC_BUILTINS
#include <hip/hip_runtime.h>
#include <hip/wave_sync.h>
