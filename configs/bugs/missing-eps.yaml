description: An RMS norm leaves out eps, which shows on small inputs
extends: rms_norm
params:
  shape: [33, 200]
  type: f32
  fixed: {value: false, help: Compile the repair in}
inputs:
  x: {generator: normal 0 0.01}
kernel:
  source: missing-eps.hip
  entry: rms_norm
  defines: {FIXED: fixed}
  block: [64]
  grid: ["ceil(shape[0] / 64)"]
  args: [x, y, "shape[0]", "shape[1]", eps]
