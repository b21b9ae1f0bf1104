description: A softmax that does not subtract the maximum overflows on large inputs
extends: softmax
params:
  shape: [33, 200]
  type: f32
  fixed: {value: false, help: Compile the repair in}
inputs:
  x: {generator: uniform 60 100}
kernel:
  source: exp-overflow.hip
  entry: softmax
  defines: {FIXED: fixed}
  block: [64]
  grid: ["ceil(shape[0] / 64)"]
  args: [x, y, "shape[0]", "shape[1]"]
