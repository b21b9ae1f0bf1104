description: Composable Kernel's layer norm, fused with a bias, a residual and quantization
params:
  m: {value: 33, help: Rows}
  n: {value: 1000, help: The length of a row}
  type: {value: f16, help: "The format of x, its bias and residual, gamma, beta and the statistics"}
  out_type:
    value: "fused_quant == 0 ? type : i8"
    help: The format of y; i8 or an fp8 when it is quantized
  sm_scale_type: {value: f32, help: The format of sm_scale}
  y_scale_type: {value: f32, help: The format of y_scale}
  stride: {value: n, help: Elements from one row to the next}
  x_stride: {value: stride, help: The stride of x alone}
  x_residual_stride: {value: stride, help: The stride of x_residual alone}
  y_stride: {value: stride, help: The stride of y alone}
  y_residual_stride: {value: stride, help: The stride of y_residual alone}
  xbias: {value: 0, choices: [0, 1], help: 1 adds x_bias to each row first}
  fused_add:
    value: 0
    choices: [0, 1, 2]
    help: 1 adds x_residual first and stores the sum in y_residual; 2 only adds it
  fused_quant:
    value: 0
    choices: [0, 1, 2]
    help: 1 multiplies by sm_scale and quantizes each row; 2 only quantizes
  save_mean_var: {value: false, help: Store each row's mean and inv_std}
  eps: {value: 1e-5, help: Added to the variance}
let:
  quantized: fused_quant != 0
  # The terms are the row's sum, plus a few roundings before and after it.
  row_terms: n + 8
  # The greatest value of the type that kernels compute in.
  ceiling: "highest(type == f64 ? f64 : f32)"
requires:
  is_float(type) && is_signed(type): a norm needs a signed floating-point type, not ${type}
  is_float(sm_scale_type) && is_float(y_scale_type): the scales need floating-point types
  "!quantized || bits(out_type) == 8 && is_signed(out_type)":
    fused_quant scales y to the range of i8 or an fp8, and out_type is ${out_type}
  quantized || is_float(out_type): y has no scale to be read by as ${out_type}; set fused_quant
  min(x_stride, x_residual_stride, y_stride, y_residual_stride) >= n:
    rows of n = ${n} elements would overlap at a stride of
    ${min(x_stride, x_residual_stride, y_stride, y_residual_stride)}
  eps >= 0: eps is added to a variance under a square root, so it cannot be negative
inputs:
  x: {type: type, shape: [m, n], axes: [row, column], strides: [x_stride, 1], generator: normal 1 2}
  x_bias: {type: type, shape: [n], axes: [column], generator: uniform -1 1, when: xbias == 1}
  x_residual:
    type: type
    shape: [m, n]
    axes: [row, column]
    strides: [x_residual_stride, 1]
    generator: uniform -1 1
    when: fused_add != 0
  gamma: {type: type, shape: [n], axes: [column], generator: uniform 0.5 1.5}
  beta: {type: type, shape: [n], axes: [column], generator: uniform -1 1}
  sm_scale:
    type: sm_scale_type
    shape: [n]
    axes: [column]
    generator: uniform 0.5 1.5
    when: fused_quant == 1
outputs:
  y:
    type: out_type
    shape: [m, n]
    axes: [row, column]
    strides: [y_stride, 1]
    terms: row_terms
    # Composable Kernel truncates to int8 where the reference rounds, so one step is allowed.
    tolerance: {steps: 1, when: quantized}
  y_residual:
    type: type
    shape: [m, n]
    axes: [row, column]
    strides: [y_residual_stride, 1]
    terms: 2
    when: fused_add == 1
  y_scale: {type: y_scale_type, shape: [m], axes: [row], terms: row_terms, when: quantized}
  mean: {type: type, shape: [m], axes: [row], terms: row_terms, when: save_mean_var}
  inv_std: {type: type, shape: [m], axes: [row], terms: row_terms, when: save_mean_var}
flops: 7 * m * n
reference:
  source: reference.hip
  entry: layernorm2d_reference
  let: {team: "min(max(ceil(n / 64), 1), 256)", teams: floor(256 / team)}
  block: [team, teams]
  grid: [ceil(m / teams)]
  args:
    - [x, x_bias, x_residual, gamma, beta, sm_scale]
    - [y, y.magnitude]
    - [y_residual, y_residual.magnitude]
    - [y_scale, y_scale.magnitude]
    - [mean, mean.magnitude]
    - [inv_std, inv_std.magnitude]
    - m
    - n
    - [eps, ceiling]
    - highest(out_type)
  slices:
    m: {x: n, x_residual: n, y: n, y_residual: n, y_scale: 1, mean: 1, inv_std: 1}
kernel:
  source: layernorm2d.hip
  entry: >-
    layernorm2d<hiplens::${type}, hiplens::${out_type}, hiplens::${sm_scale_type},
    hiplens::${y_scale_type}, ${width}, ${xbias == 1 || fused_add != 0}, ${quantized}>
  compute: "type == f64 ? f64 : f32"
  let:
    row_strides:
      - x.strides[0]
      - "fused_add != 0 ? x_residual.strides[0] : 0"
      - y.strides[0]
      - "fused_add == 1 ? y_residual.strides[0] : 0"
    # Rows that all start on 16-byte boundaries are read in vectors, four for each thread.
    full: 128 / bits(type)
    width: "all([length % full == 0 for length in [n] + row_strides]) ? full : 1"
  requires:
    min(bits(type), bits(out_type), bits(sm_scale_type)) >= 8:
      it does not pack or unpack formats narrower than a byte
    ? x.strides[1] == 1 && y.strides[1] == 1 && (fused_add == 0 || x_residual.strides[1] == 1)
      && (fused_add != 1 || y_residual.strides[1] == 1)
    : it needs contiguous rows
  block: ["min(512, ceil(n / width / 4 / device.wave) * device.wave)"]
  grid: [m]
  args: [x, x_bias, x_residual, gamma, beta, sm_scale, y, y_residual, y_scale, mean, inv_std,
         n, row_strides, eps]
