extends: matmul
params: {m: 24, n: 32, k: 200, out_type: type, style: 0, fault: 0, gain: 1.0}
kernel:
  source: kernels.hip
  entry: product<hiplens::${type}>
  block: [n]
  grid: [m]
  args: [a, b, c, n, k, [style, fault, gain]]
