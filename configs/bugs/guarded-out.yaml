description: The body is inside a guard for one architecture, and compiles to nothing on others
extends: binary
params:
  shape: [40, 100]
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: guarded-out.hip
  entry: add
  defines: {FIXED: fixed}
  block: [256]
  grid: [ceil(n / 256)]
  args: [a, b, c, n]
