faults:
  - {file: layernorm2d.hip, old: "row.variance(mean)", new: "row.variance(mean) * n / (n - 1)"}
  - {file: layernorm2d.hip, old: "i, inv_std)", new: "i, 1 / inv_std)", set: {save_mean_var: true}}
  - {file: layernorm2d.hip, old: "z * gain", new: "z * gain * 0.98f", set: {fused_quant: 2}}
  - {file: layernorm2d.hip, old: "peak / highest<Out>()", new: "peak / 128", set: {fused_quant: 1}}
  - file: layernorm2d.hip
    old: "i * strides.y_residual"
    new: "i * strides.y"
    set: {fused_add: 1, y_residual_stride: 1008}
impossible:
  - {set: {stride: 999}, says: would overlap at a stride of 999}
  - {set: {fused_quant: 1, out_type: f16}, says: i8 or an fp8}
  - {set: {out_type: i8}, says: set fused_quant}
