extends: activation
params: {fn: silu, shape: [64, 64], style: 0, fault: 0, gain: 1.0}
kernel:
  source: kernels.hip
  entry: activate<hiplens::${type}>
  block: ["shape[1]"]
  grid: ["shape[0]"]
  args:
    - x
    - y
    - "fn == 'silu' ? 0 : fn == 'gelu' ? 1 : fn == 'elu' ? 2 : fn == 'leaky_relu' ? 3 : 4"
    - [style, fault, gain]
