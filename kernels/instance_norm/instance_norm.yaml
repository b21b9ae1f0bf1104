description: Each channel of each sample normalized to mean 0 and variance 1
params:
  shape:
    value: [3, 5, 18, 20]
    size: true
    help: "[samples, channels, ...]; with only two axes, each sample is normalized whole"
  affine: {value: false, help: Multiply by each channel's gamma and add its beta}
  eps: {value: 1e-5, help: Added to the variance}
  type: {value: f16, help: The format of every tensor}
let:
  flat: len(shape) == 2
  n: "flat ? shape[1] : prod(shape[2:])"
  row_count: prod(shape) / n
  # Rows that start on 16-byte boundaries are read in vectors, four for each thread.
  width: "n * bits(type) % 128 == 0 ? 128 / bits(type) : 1"
  threads: min(512, ceil(n / width / 4 / device.wave) * device.wave)
  # The greatest value of the type that kernels compute in.
  ceiling: "highest(type == f64 ? f64 : f32)"
requires:
  len(shape) >= 2: shape starts with samples and channels, so ${shape} has too few axes
  is_float(type) && is_signed(type): a norm needs a signed floating-point type, not ${type}
  eps >= 0: eps is added to a variance under a square root, so it cannot be negative
inputs:
  x:
    type: type
    shape: shape
    axes: &axes [sample, channel, ..., depth, row, column]
    generator: normal 1 2
  gamma:
    type: type
    shape: "[shape[1]]"
    axes: [channel]
    generator: uniform 0.5 1.5
    when: affine
  beta: {type: type, shape: "[shape[1]]", axes: [channel], generator: uniform -1 1, when: affine}
outputs:
  # The terms are the instance's sum, plus a few roundings after it.
  y: {type: type, shape: shape, axes: *axes, terms: n + 4}
flops: "(affine ? 7 : 5) * prod(shape)"
reference:
  source: reference.hip
  entry: instance_norm_reference
  let: {team: "min(ceil(n / 64), 256)", teams: floor(256 / team)}
  block: [team, teams]
  grid: [ceil(row_count / teams)]
  args: [x, gamma, beta, y, y.magnitude, row_count, n, "shape[1]", flat, [eps, ceiling]]
kernel:
  source: instance_norm.hip
  entry: instance_norm<hiplens::${type}, ${width}>
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8: it does not unpack ${type}
    x.strides == strides(shape) && y.strides == x.strides:
      it needs row-major tensors with no padding
  block: [threads]
  grid: [row_count]
  args: [x, gamma, beta, y, n, "shape[1]", flat, eps]
