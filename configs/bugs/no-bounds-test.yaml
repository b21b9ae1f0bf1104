description: The last block writes past the end
extends: activation
params:
  shape: [40, 100]
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: no-bounds-test.hip
  entry: relu
  defines: {FIXED: fixed}
  block: [256]
  grid: [ceil(n / 256)]
  args: [x, y, n]
