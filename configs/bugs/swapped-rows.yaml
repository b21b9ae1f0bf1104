description: The second and third of a tile's four bands of rows are stored in each other's place
extends: matmul
params:
  m: 32
  n: 80
  k: 40
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: swapped-rows.hip
  entry: sgemm
  defines: {FIXED: fixed}
  block: [16, 8]
  grid: [ceil(n / 16), ceil(m / 32)]
  args: [a, b, c, m, n, k]
