description: Each channel normalized by running statistics or, in training, by the batch's own
params:
  shape: {value: [6, 5, 12, 10], size: true, help: The extents of x and y}
  axis: {value: 1, help: The channel axis; statistics are taken over all the others}
  training: {value: false, help: "Use the batch's statistics, and return new_mean and new_var"}
  affine: {value: false, help: "Multiply by gamma and add beta; in inference, also take mean and var"}
  momentum: {value: 0.1, help: The batch's share of new_mean and new_var}
  eps: {value: 1e-5, help: Added to the variance}
  type: {value: f16, help: The format of every tensor}
let:
  # Whatever its rank, x is seen as [outer, channels, inner].
  channel_axis: axis % len(shape)
  channels: shape[channel_axis]
  inner: prod(shape[channel_axis + 1:])
  n: prod(shape) / channels
  running: affine || training
  width: "inner * bits(type) % 128 == 0 ? 128 / bits(type) : 1"
  # The greatest value of the type that kernels compute in.
  ceiling: "highest(type == f64 ? f64 : f32)"
requires:
  -len(shape) <= axis && axis < len(shape): axis is ${axis}, but shape has ${len(shape)} axes
  is_float(type) && is_signed(type): a norm needs a signed floating-point type, not ${type}
  eps >= 0: eps is added to a variance under a square root, so it cannot be negative
  0 <= momentum && momentum <= 1: momentum is a share, so it lies between 0 and 1
inputs:
  x:
    type: type
    shape: shape
    axes: &axes >-
      [i == channel_axis ? 'channel' : i == 0 ? 'sample'
       : pad(['depth', 'row', 'column'], len(shape), '')[
         i - len(shape) + (i < channel_axis ? 1 : 0)]
       for i in range(len(shape))]
    generator: normal 1 2
  gamma: {type: type, shape: [channels], axes: [channel], generator: uniform 0.5 1.5, when: affine}
  beta: {type: type, shape: [channels], axes: [channel], generator: uniform -1 1, when: affine}
  mean: {type: type, shape: [channels], axes: [channel], generator: uniform -1 1, when: running}
  var: {type: type, shape: [channels], axes: [channel], generator: uniform 0.5 2, when: running}
outputs:
  # The terms are the channel's sum when training, plus a few roundings after it.
  y: {type: type, shape: shape, axes: *axes, terms: "training ? n + 4 : 4"}
  new_mean: {type: type, shape: [channels], axes: [channel], terms: n + 4, when: training}
  new_var: {type: type, shape: [channels], axes: [channel], terms: n + 4, when: training}
flops: "(training ? 7 : 3) * prod(shape)"
reference:
  source: reference.hip
  let: {team: "min(max(ceil(n / 64), 1), 256)", teams: floor(256 / team)}
  steps:
    - when: training
      entry: running_reference
      block: [team, teams]
      grid: [ceil(channels / teams)]
      args: [x, mean, var, new_mean, new_mean.magnitude, new_var, new_var.magnitude,
             [channels, inner, n], momentum, [eps, ceiling]]
    - entry: batch_norm_reference
      block: [team, teams]
      grid: [ceil(channels / teams)]
      args: [x, gamma, beta, mean, var, y, y.magnitude, [channels, inner, n], training,
             [eps, ceiling]]
kernel:
  source: batch_norm.hip
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8: it does not unpack ${type}
    x.strides == strides(shape) && y.strides == x.strides:
      it needs row-major tensors with no padding
  steps:
    - when: training
      entry: batch_norm_training<hiplens::${type}, ${width}>
      block: ["min(512, ceil(n / width / 4 / device.wave) * device.wave)"]
      grid: [channels]
      args: [x, gamma, beta, mean, var, y, new_mean, new_var, inner, n, momentum, eps]
    - when: "!training"
      entry: batch_norm_inference<hiplens::${type}, ${width}>
      block: [256]
      grid: [ceil(prod(shape) / width / 256)]
      args: [x, gamma, beta, mean, var, y, channels, inner, prod(shape), eps]
