description: OCP fp8 bytes are decoded with the exponent bias of FNUZ
extends: matmul
params:
  m: 48
  n: 80
  k: 40
  type: f8E4M3FN
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: fp8-family.hip
  entry: gemm
  defines: {FIXED: fixed}
  block: [16, 16]
  grid: [ceil(n / 16), ceil(m / 16)]
  args: [a, b, c, m, n, k]
