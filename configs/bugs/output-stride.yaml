description: The store ignores ldc
extends: matmul
params:
  m: 48
  n: 80
  k: 40
  type: f32
  ldc: n + 16
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: output-stride.hip
  entry: sgemm
  defines: {FIXED: fixed}
  block: [16, 16]
  grid: [ceil(n / 16), ceil(m / 16)]
  args: [a, b, c, m, n, k, ldc]
