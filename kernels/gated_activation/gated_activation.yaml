description: y = fn(gate) up, where each row of x holds both (SwiGLU, GeGLU, ReGLU and GLU)
params:
  fn:
    value: silu
    choices: [silu, gelu, gelu_tanh, relu, sigmoid]
    help: The function of the gate
  tokens: {value: 19, size: true, min: 1, help: The rows of x and y}
  n: {value: 344, size: true, min: 1, help: The columns of y; x has twice as many}
  interleaved: {value: false, help: "Gate and up alternate, and are not the two halves of a row"}
  type: {value: f16, help: The format of x and y}
let:
  gate_function: "index(['silu', 'gelu', 'gelu_tanh', 'relu', 'sigmoid'], fn)"
  least_normal: "type == f16 ? pow(2, -14) : 0"
requires:
  is_float(type) && is_signed(type): activations need a signed floating-point type, not ${type}
inputs:
  x: {type: type, shape: [tokens, 2 * n], axes: [token, channel], generator: normal 0 2}
outputs:
  # Nothing is summed, but exp, tanh and erf may each be off by 2 ULPs.
  y: {type: type, shape: [tokens, n], axes: [token, channel], terms: 5}
flops: 2 * tokens * n
reference:
  source: reference.hip
  entry: gated_activation_reference
  block: [256]
  grid: [ceil(tokens * n / 256)]
  args: [x, y, y.magnitude, tokens, n, gate_function, interleaved, least_normal]
  slices: {tokens: {x: 2 * n, y: n}}
kernel:
  source: gated_activation.hip
  entry: gated_activation<hiplens::${type}>
  compute: "type == f64 ? f64 : f32"
  requires:
    x.strides[1] == 1 && y.strides[1] == 1: it needs contiguous rows
  block: [256]
  grid: [ceil(tokens * n / 256)]
  args: [x, y, tokens, n, "x.strides[0]", "y.strides[0]", gate_function, interleaved]
