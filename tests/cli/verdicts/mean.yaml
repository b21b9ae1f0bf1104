extends: reduce
params: {fn: mean, shape: [100, 1000], style: 0, fault: 0, gain: 1.0}
kernel:
  source: kernels.hip
  entry: mean<hiplens::${type}>
  block: [1]
  grid: ["shape[0]"]
  args: [x, y, n, [style, fault, gain]]
