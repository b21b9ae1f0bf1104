// Keeps a stream busy until the host has queued all that is to be timed.
#include <hip/hip_runtime.h>

// It gives up after some tens of milliseconds, since a host with more steps than the queue holds
// is waiting for this kernel to end.
__global__ void hold(const volatile unsigned *released, unsigned long long ticket)
{
    for (int look = 0; look < 20000 && *released != ticket; look++) {
    }
}
