description: y = x w', where w is int4 with a scale for each group along k
params:
  m: {value: 1, size: true, min: 1, help: The rows of x and y}
  n: {value: 67, size: true, min: 1, help: The rows of w and the columns of y}
  k: {value: 512, size: true, min: 1, help: The products in each sum}
  group_size: {value: 128, size: true, min: 1, help: The weights along k that share a scale}
  asymmetric: {value: false, help: Subtract each group's zero point from its weights}
  type: {value: f16, help: The format of x and the scales}
  out_type: {value: "bits(type) >= 16 ? type : f32", help: The format of y}
let:
  groups: ceil(k / group_size)
requires:
  is_float(type) && is_signed(type) && is_float(out_type) && is_signed(out_type):
    x and y need signed floating-point types, not ${type} and ${out_type}
inputs:
  x: {type: type, shape: [m, k], axes: [row, column], generator: uniform -1 1}
  w: {type: pk_i4, shape: [n, k], axes: [channel, column], generator: integers -8 8}
  scales: {type: type, shape: [n, groups], axes: [channel, group], generator: uniform 0.05 0.5}
  zero_points:
    when: asymmetric
    type: pk_i4
    shape: [n, groups]
    axes: [channel, group]
    generator: integers -8 8
outputs:
  y: {type: out_type, shape: [m, n], axes: [row, channel], terms: k + 1}
flops: 2 * m * n * k
reference:
  source: reference.hip
  entry: int4_gemv_reference
  let: {team: "min(ceil(k / 64), 256)", teams: floor(256 / team)}
  block: [team, teams]
  grid: [ceil(m * n / teams)]
  args: [x, w, scales, zero_points, y, y.magnitude, m, n, k, group_size]
kernel:
  source: int4_gemv.hip
  entry: int4_gemv<hiplens::${type}, hiplens::${out_type}>
  compute: "type == f64 ? f64 : f32"
  requires:
    ? x.strides == [k, 1] && w.strides == [k, 1] && y.strides == [n, 1] &&
      scales.strides == [groups, 1] && zero_points.strides == [groups, 1]
    : it needs row-major tensors with no padding
  block: [device.wave]
  grid: [m * n]
  args: [x, w, scales, zero_points, y, n, k, group_size]
