description: Other formats for the scales and for y, and a row too long for the registers
extends: layernorm2d
params: {m: 3, xbias: 1, fused_add: 1, save_mean_var: true}
cases:
  - {type: f32}
  - {fused_quant: 1, sm_scale_type: f16, y_scale_type: f16, n: 20000}
  - {fused_quant: 2, out_type: f8E4M3FNUZ}
