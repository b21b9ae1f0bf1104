description: matmul with scales, a bias and an activation, as hipBLASLt fuses them
extends: matmul
params:
  m: {value: 34, size: true, min: 1, help: The rows of c}
  n: {value: 50, size: true, min: 1, help: The columns of c}
  a_scaling:
    value: none
    choices: &scalings [none, tensor, vector, block]
    help: "a_scale has one factor, one for each row of c, or one for each 32 along k (MX)"
  b_scaling: {value: none, choices: *scalings, help: "The same for b, by the columns of c"}
  c_scaling: {value: false, help: Multiply beta by c_scale}
  out_scaling: {value: false, help: Multiply the result by out_scale}
  alpha_scaling: {value: false, help: Multiply alpha by each column's alpha_scale}
  add_bias: {value: false, help: Add each column's bias}
  bias_type: {value: "bits(out_type) >= 16 ? out_type : f16", help: The format of bias}
  activation:
    value: none
    choices: [none, relu, gelu_tanh, silu]
    help: The function that follows the bias
let:
  k_blocks: ceil(k / 32)
  # The batch, row and block strides of the scales; 0 where a scale is shared.
  a_scale_steps: "a_scaling == 'block' ? [m * k_blocks, k_blocks, 1] : [0, a_scaling == 'vector', 0]"
  b_scale_steps: "b_scaling == 'block' ? [n * k_blocks, k_blocks, 1] : [0, b_scaling == 'vector', 0]"
  # The reference's tensors have no padding.
  a_packed_steps: "transpose_lhs ? [m * k, 1, m] : [m * k, k, 1]"
  b_packed_steps: "transpose_rhs ? [k * n, 1, k] : [k * n, n, 1]"
  activation_index: "index(['none', 'relu', 'gelu_tanh', 'silu'], activation)"
requires:
  is_float(type) && is_float(bias_type):
    scales and a bias need floating-point types, not ${type} and ${bias_type}
inputs:
  a_scale:
    when: a_scaling != 'none'
    type: "a_scaling == 'block' ? f8E8M0FNU : f32"
    shape: "a_scaling == 'block' ? batch_axis + [m, k_blocks] : [a_scaling == 'vector' ? m : 1]"
    axes: "a_scaling == 'block' ? ['...', 'batch', 'row', 'block'] : ['row']"
    generator: uniform 0.25 2
  b_scale:
    when: b_scaling != 'none'
    type: "b_scaling == 'block' ? f8E8M0FNU : f32"
    shape: "b_scaling == 'block' ? batch_axis + [n, k_blocks] : [b_scaling == 'vector' ? n : 1]"
    axes: "b_scaling == 'block' ? ['...', 'batch', 'column', 'block'] : ['column']"
    generator: uniform 0.25 2
  c_scale: {when: c_scaling, type: f32, shape: [1], axes: [element], generator: uniform 0.25 2}
  out_scale: {when: out_scaling, type: f32, shape: [1], axes: [element], generator: uniform 0.25 2}
  alpha_scale: {when: alpha_scaling, type: f32, shape: [n], axes: [column], generator: uniform 0.25 2}
  bias: {when: add_bias, type: bias_type, shape: [n], axes: [column], generator: uniform -2 2}
outputs:
  # The terms are the products, plus the roundings of the epilogue.
  c: {terms: k + 8}
reference:
  source: reference.hip
  entry: fused_matmul_reference
  block: [16, 16]
  grid: [ceil(m / 64) * ceil(n / 64) * batch]
  args: [a, b, c, c.magnitude, m, n, k, a_packed_steps, b_packed_steps, a_scale, b_scale,
         a_scale_steps, b_scale_steps,
         [alpha, beta, alpha_scale, c_scale, bias, out_scale, activation_index]]
kernel:
  source: fused_matmul.hip
  entry: >-
    fused_matmul<hiplens::${type}, hiplens::${rhs_type}, hiplens::${out_type},
    hiplens::${a_scale.type}, hiplens::${b_scale.type}, hiplens::${bias_type}>
  compute: sum_type
  requires:
    ? a_scale.strides == strides(a_scale.shape) && b_scale.strides == strides(b_scale.shape) &&
      alpha_scale.strides == [1] && bias.strides == [1]
    : it needs scales and a bias with no padding
  block: [256]
  grid: [ceil(batch * m * n / 256)]
  args: [a, b, c, batch, m, n, k, a_steps, b_steps, c_steps, a_scale, b_scale, a_scale_steps,
         b_scale_steps, [alpha, beta, alpha_scale, c_scale, bias, out_scale, activation_index]]
