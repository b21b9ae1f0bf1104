description: An input is used as scratch space
extends: binary
params:
  shape: [40, 100]
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: scratch-input.hip
  entry: add
  defines: {FIXED: fixed}
  block: [256]
  grid: [ceil(n / 256)]
  args: [a, b, c, n]
