description: Results are cut to bf16, not rounded, so the test passes, and a model drifts
extends: binary
params:
  fn: mul
  shape: [40, 100]
  type: bf16
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: truncated-bf16.hip
  entry: multiply
  defines: {FIXED: fixed}
  block: [256]
  grid: [ceil(n / 256)]
  args: [a, b, c, n]
