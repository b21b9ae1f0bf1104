# divergence.npy is y as an NVIDIA H200 wrote it: run there with --dump, and keep y.npy as uint32.
inputs:
  x: {type: ui32, shape: [8, 64], generator: integers 0 4294967296}
outputs:
  y: {type: ui32, shape: [8, 8, 64], expected: ../answers/divergence.npy}
kernel:
  source: divergence.hip
  entry: diverge
  requires:
    device.wave == 32: the answers are those of 32 lanes
  block: [64]
  grid: [8]
  args: [x, y]
