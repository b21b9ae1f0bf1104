description: c = fn(a, b), element by element
params:
  fn:
    value: add
    choices: [add, sub, mul, div, and, or, shl, shr]
    help: The function; and, or, shl and shr are for integers
  shape: {value: [67, 1031], size: true, help: The extents of all three tensors}
  type: {value: f16, help: The format of all three tensors}
let:
  n: prod(shape)
  shifts: fn in ['shl', 'shr']
  high: "is_float(type) ? 2 : 100"
  low: "is_signed(type) ? -high : 0"
  # Shift counts run a little past both ends, where kernels most often disagree.
  b_low: "shifts ? -2 : low"
  b_high: "shifts ? bits(type) + 2 : high"
requires:
  "!is_float(type) || fn in ['add', 'sub', 'mul', 'div']":
    ${fn} works on the bits of integers, and ${type} is a floating-point format; try type=i32
inputs:
  a:
    type: type
    shape: shape
    axes: &axes "len(shape) == 1 ? ['element'] : ['...', 'batch', 'plane', 'row', 'column']"
    generator: "uniform ${low} ${high}"
  b: {type: type, shape: shape, axes: *axes, generator: "uniform ${b_low} ${b_high}"}
outputs:
  c: {type: type, shape: shape, axes: *axes, terms: 1}
flops: n
reference:
  source: reference.hip
  entry: binary_reference<fn_${fn}>
  block: [256]
  grid: [ceil(n / 256)]
  args: [a, b, c, c.magnitude, n, is_float(type), is_signed(type), bits(type)]
  slices: {n: {a: 1, b: 1, c: 1}}
kernel:
  source: binary.hip
  entry: binary<hiplens::${type}, fn_${fn}>
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8: it does not unpack ${type}
    a.strides == strides(shape) && b.strides == a.strides && c.strides == a.strides:
      it needs row-major tensors with no padding
  block: [256]
  grid: [ceil(n * bits(type) / 128 / 256)]
  args: [a, b, c, n]
