/* The emulator's library: what takes the place of the GPU's instructions and of ROCm's device
 * libraries. It is compiled once for each target, and a kernel links what it calls. */
#include "hints.h"
#include "maths.h"
#include "matrix.h"
#include "memory.h"
#include "packed.h"
#include "permute.h"
#include "threads.h"
#include "trace.h"
#include "waits.h"
#include "wave.h"
