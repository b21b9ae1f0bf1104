description: c = the sum of a[i] b[i]
params:
  n: {value: 5003, help: The length of a and b}
  type: {value: f16, help: The format of a and b}
  out_type:
    value: "is_float(type) ? (bits(type) > 8 ? type : f32) : bits(type) > 32 ? type : i32"
    help: The format of c; wider than type for integers and 8-bit floats
let:
  high: "is_float(type) ? 1 : 10"
  low: "is_signed(type) ? -high : 0"
  accumulator: "bits(type) == 64 ? type : is_float(type) ? f32 : i64"
  blocks: min(1024, ceil(n * bits(type) / 128 / 256))
requires:
  is_float(type) == is_float(out_type):
    ${type} and ${out_type} must both be floating-point formats or both be integers
inputs:
  a: {type: type, shape: [n], axes: [element], generator: "uniform ${low} ${high}"}
  b: {type: type, shape: [n], axes: [element], generator: "uniform ${low} ${high}"}
outputs:
  c: {type: out_type, shape: [], axes: [], terms: n}
flops: 2 * n
reference:
  source: reference.hip
  entry: dot_reference
  block: ["min(max(ceil(n / 64), 1), 256)"]
  grid: [1]
  args: [a, b, c, c.magnitude, n]
kernel:
  source: dot.hip
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8 && bits(out_type) >= 8: it does not pack or unpack formats narrower than a byte
    a.strides == [1] && b.strides == [1]: it needs contiguous tensors
  workspace:
    parts: {type: accumulator, shape: [blocks], axes: [block]}
  steps:
    - entry: dot_parts<hiplens::${type}>
      block: [256]
      grid: [blocks]
      args: [a, b, parts, n]
    - entry: dot_total<hiplens::${accumulator}, hiplens::${out_type}>
      block: [256]
      grid: [1]
      args: [parts, c, blocks]
