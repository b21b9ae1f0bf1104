/* The emulator's library: what takes the place of the GPU's instructions and of ROCm's device
 * libraries. It is compiled once for each target, and a kernel links what it calls. */
#include "maths.h"
#include "threads.h"
#include "wave.h"
