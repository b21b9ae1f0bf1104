"""What the tests of devices, bundles and pages share."""

from support import write

KERNEL = """
#include <hip/hip_runtime.h>

__global__ void twice(const float *x, float *y, int count)
{
    int at = blockIdx.x * 64 + threadIdx.x;
    if (at < count)
        y[at] = 2 * x[at];
}

__global__ void reference(const double *x, double *y, int count)
{
    int at = blockIdx.x * 64 + threadIdx.x;
    if (at < count)
        y[at] = 2 * x[at];
}
"""

CONFIG = """
params: {count: 40}
inputs:
  x: {type: f32, shape: [count], generator: uniform 1 2}
outputs:
  y: {type: f32, shape: [count]}
reference: {source: twice.hip, entry: reference, block: [64], grid: [1], args: [x, y, count]}
kernel: {source: twice.hip, entry: twice, block: [64], grid: [1], args: [x, y, count]}
"""


def write_twice(folder, extra="", supported=True):
    """An unsupported case names its device and its config, and compiles nothing."""
    config = (
        CONFIG if supported else CONFIG.replace("kernel: {", "kernel: {requires: [count < 0], ")
    )
    write(folder / "twice.hip", KERNEL)
    return write(folder / "twice.yaml", config + extra)
