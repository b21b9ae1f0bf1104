description: y = fn(x), element by element
params:
  fn:
    value: relu
    choices: [relu, sigmoid, tanh, leaky_relu, elu, selu, parametric_relu, binary_step, linear,
              gelu, silu, gelu_tanh]
    help: The function
  shape: {value: [67, 1031], size: true, help: The extents of x and y}
  type: {value: f16, help: The format of x and y}
  alpha:
    value: "fn == 'elu' ? 1 : fn == 'parametric_relu' ? 0.25 : 0.1"
    help: Scales the negative side of leaky_relu, parametric_relu and elu
  threshold: {value: 0, help: binary_step is 1 above this and 0 elsewhere}
  slope: {value: 1, help: linear is slope x + bias}
  bias: {value: 0, help: linear is slope x + bias}
let:
  n: prod(shape)
requires:
  is_float(type) && is_signed(type): activations need a signed floating-point type, not ${type}
inputs:
  x:
    type: type
    shape: shape
    axes: &axes "len(shape) == 1 ? ['element'] : ['...', 'batch', 'plane', 'row', 'column']"
    generator: normal 0 2
outputs:
  # Nothing is summed, but exp, tanh and erf may each be off by 2 ULPs.
  y: {type: type, shape: shape, axes: *axes, terms: 4}
flops: n
reference:
  source: reference.hip
  entry: activation_reference<fn_${fn}>
  block: [256]
  grid: [ceil(n / 256)]
  args: [x, y, y.magnitude, n, [alpha, threshold, slope, bias]]
  slices: {n: {x: 1, y: 1}}
kernel:
  source: activation.hip
  entry: activation<hiplens::${type}, fn_${fn}>
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8: it does not unpack ${type}
    x.strides == strides(shape) && y.strides == x.strides:
      it needs row-major tensors with no padding
  block: [256]
  grid: [ceil(n * bits(type) / 128 / 256)]
  args: [x, y, n, [alpha, threshold, slope, bias]]
