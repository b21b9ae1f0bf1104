description: An RMS norm divides by the mean square, not by its root
extends: rms_norm
params:
  shape: [33, 200]
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: missing-root.hip
  entry: rms_norm
  defines: {FIXED: fixed}
  block: [64]
  grid: ["ceil(shape[0] / 64)"]
  args: [x, y, "shape[0]", "shape[1]", eps]
