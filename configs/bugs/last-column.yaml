description: A bounds test that is off by one leaves the last column unwritten
extends: matmul
params:
  m: 130
  n: 257
  k: 72
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: last-column.hip
  entry: sgemm<16>
  defines: {FIXED: fixed}
  block: [16, 16]
  grid: [ceil(n / 16), ceil(m / 16)]
  args: [a, b, c, m, n, k]
