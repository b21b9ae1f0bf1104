description: The variance is mean(x^2) - mean(x)^2, which cancels when the mean is large
extends: layer_norm
params:
  shape: [33, 200]
  type: f32
  fixed: {value: false, help: Compile the repair in}
inputs:
  x: {generator: normal 500 1}
kernel:
  source: one-pass-variance.hip
  entry: layer_norm
  defines: {FIXED: fixed}
  block: [64]
  grid: ["ceil(shape[0] / 64)"]
  args: [x, y, "shape[0]", "shape[1]", eps]
