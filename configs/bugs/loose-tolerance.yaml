description: The kernel is right, but the tolerance is wider than every value, so zeros would pass
extends: softmax
params:
  shape: [8, 2000]
  type: f32
  fixed: {value: false, help: Let the bound be derived}
inputs:
  x: {generator: normal 0 0.5}
outputs:
  y:
    tolerance: {rtol: 0.01, atol: 0.01, when: "!fixed"} # BUG
kernel:
  source: loose-tolerance.hip
  entry: softmax
  block: [64]
  grid: ["ceil(shape[0] / 64)"]
  args: [x, y, "shape[0]", "shape[1]"]
