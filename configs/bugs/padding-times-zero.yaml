description: The padding of a is read and multiplied by zero, which does not remove a NaN
extends: matmul
params:
  m: 48
  n: 80
  k: 37
  type: f32
  lda: ceil(k / 8) * 8
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: padding-times-zero.hip
  entry: sgemm
  defines: {FIXED: fixed}
  block: [16, 16]
  grid: [ceil(n / 16), ceil(m / 16)]
  args: [a, b, c, m, n, k, lda]
