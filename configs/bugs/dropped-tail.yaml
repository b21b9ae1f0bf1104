description: The loop over tiles of k rounds down, so every element lacks its last terms
extends: matmul
params:
  m: 48
  n: 80
  k: 72
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: dropped-tail.hip
  entry: sgemm<16>
  defines: {FIXED: fixed}
  block: [16, 16]
  grid: [ceil(n / 16), ceil(m / 16)]
  args: [a, b, c, m, n, k]
