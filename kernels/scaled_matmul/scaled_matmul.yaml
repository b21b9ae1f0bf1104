description: c = a b', where each 32 elements along k share a power-of-two scale (MX)
params:
  m: {value: 70, size: true, min: 1, help: The rows of a and of c}
  n: {value: 100, size: true, min: 1, help: The rows of b and the columns of c}
  k: {value: 128, size: true, min: 32, help: "The products in each sum, a multiple of 32"}
  type:
    value: f4E2M1FN
    help: The format of a
    choices: &formats [f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ]
  rhs_type: {value: type, help: The format of b, choices: *formats}

let:
  # The narrowest floats are drawn from their whole range, to test every encoding.
  a_reach: min(highest(type), 28)
  b_reach: min(highest(rhs_type), 28)

requires:
  k % 32 == 0: k is ${k}, which is not a multiple of the 32 elements that share a scale

inputs:
  a: {type: type, shape: [m, k], axes: [row, column], generator: "uniform -${a_reach} ${a_reach}"}
  a_scale: {type: f8E8M0FNU, shape: [m, k / 32], axes: [row, block], generator: uniform 0.1 4}
  b:
    type: rhs_type
    shape: [n, k]
    axes: [row, column]
    generator: "uniform -${b_reach} ${b_reach}"
  b_scale: {type: f8E8M0FNU, shape: [n, k / 32], axes: [row, block], generator: uniform 0.1 4}
outputs:
  c: {type: f32, shape: [m, n], axes: [row, column], terms: k}
flops: 2 * m * n * k

reference:
  source: reference.hip
  entry: scaled_matmul_reference
  block: [16, 16]
  grid: [ceil(m / 64) * ceil(n / 64)]
  args: [a, a_scale, b, b_scale, c, c.magnitude, m, n, k]

kernels:
  matrix_core:
    source: pipelined.hip
    entry: scaled_matmul_pipelined<hiplens::${type}, hiplens::${rhs_type}>
    requires: &packed
      ? a.strides == strides(a.shape) && a_scale.strides == strides(a_scale.shape) &&
        b.strides == strides(b.shape) && b_scale.strides == strides(b_scale.shape) &&
        c.strides == strides(c.shape)
      : it needs tensors without padding
    block: [4 * device.wave]
    grid: [ceil(m / 64) * ceil(n / 64)]
    args: &arguments [a, a_scale, b, b_scale, c, m, n, k]
  naive:
    source: naive.hip
    entry: scaled_matmul_naive<hiplens::${type}, hiplens::${rhs_type}>
    requires: *packed
    block: [256]
    grid: [ceil(m * n / 256)]
    args: *arguments
