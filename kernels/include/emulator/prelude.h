/* Precompiled, and read before every source that the emulator compiles. */
#define HIP_ENABLE_WARP_SYNC_BUILTINS
#include <assert.h> /* which hip_runtime.h brings before ROCm 7 */
#include <hip/hip_runtime.h>
#include <hip/wave_sync.h>
