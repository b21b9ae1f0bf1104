extends: layer_norm
params: {shape: [12, 1000], affine: true, style: 0, fault: 0, gain: 1.0}
kernel:
  source: kernels.hip
  entry: norm<hiplens::${type}>
  block: [1]
  grid: ["shape[0]"]
  args: [x, gamma, beta, y, n, true, eps, [style, fault, gain]]
