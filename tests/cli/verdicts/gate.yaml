extends: gated_activation
params: {tokens: 16, n: 64, fault: 0, gain: 1.0}
kernel:
  source: kernels.hip
  entry: gate<hiplens::${type}>
  block: ["n"]
  grid: [tokens]
  args: [x, y, [0, fault, gain]]
