extends: softmax
params: {shape: [12, 500], style: 0, fault: 0, gain: 1.0}
kernel:
  source: kernels.hip
  entry: softmax<hiplens::${type}>
  block: [1]
  grid: ["shape[0]"]
  args: [x, y, n, [style, fault, gain]]
