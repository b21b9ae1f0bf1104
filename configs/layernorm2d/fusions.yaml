description: Every combination of the fused steps, with each tensor at its own stride
extends: layernorm2d
params: {m: 5, n: 200, x_stride: 208, x_residual_stride: 216, y_stride: 224, y_residual_stride: 232}
sweep:
  xbias: [0, 1]
  fused_add: [0, 1, 2]
  fused_quant: [0, 1, 2]
  save_mean_var: [false, true]
