description: Every matrix of the batch is multiplied by the first b
extends: matmul
params:
  batch: 3
  m: 24
  n: 40
  k: 20
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: batch-offset.hip
  entry: sgemm
  defines: {FIXED: fixed}
  block: [16, 16]
  grid: [ceil(n / 16), ceil(m / 16), batch]
  args: [a, b, c, m, n, k]
