description: y = (x - mean) / sqrt(variance + eps), with statistics over some axes
params:
  shape: {value: [33, 1000], size: true, help: The extents of x and y}
  axis: {value: -1, help: "The axis, or list of axes, that the statistics are taken over"}
  affine: {value: false, help: "Multiply by gamma and add beta, which span those axes"}
  eps: {value: 1e-5, help: Added to the variance}
  type: {value: f16, help: The format of every tensor}
let:
  rank: len(shape)
  reduced: "[i for i in range(rank) if i in list(axis) || i - rank in list(axis)]"
  kept: "[i for i in range(rank) if !(i in reduced)]"
  # A row is the n elements that differ only along the reduced axes.
  n: prod([shape[i] for i in reduced])
  row_count: prod(shape) / n
  rows: "[[shape[i], strides(shape)[i]] for i in reverse(kept)]"
  columns: "[[shape[i], strides(shape)[i]] for i in reverse(reduced)]"
  # Contiguous rows that start on 16-byte boundaries are read in vectors, four for each thread.
  width: "reduced[0] == len(kept) && n * bits(type) % 128 == 0 ? 128 / bits(type) : 1"
  threads: min(512, ceil(n / width / 4 / device.wave) * device.wave)
  row_shape: "[shape[i] for i in reduced]"
  # The greatest value of the type that kernels compute in.
  ceiling: "highest(type == f64 ? f64 : f32)"
requires:
  len(reduced) > 0 && len(reduced) == len(list(axis)):
    axis is ${axis}, but must name different axes of the ${rank} in shape
  is_float(type) && is_signed(type): a norm needs a signed floating-point type, not ${type}
  eps >= 0: eps is added to a variance under a square root, so it cannot be negative
inputs:
  x: {type: type, shape: shape, axes: &axes [..., batch, plane, row, column], generator: normal 1 2}
  gamma:
    type: type
    shape: row_shape
    axes: &row_axes
      "[pad(['batch', 'plane', 'row', 'column'], rank, '')[i - rank] for i in reduced]"
    generator: uniform 0.5 1.5
    when: affine
  beta: {type: type, shape: row_shape, axes: *row_axes, generator: uniform -1 1, when: affine}
outputs:
  # The terms are the row's sum, plus a few roundings after it.
  y: {type: type, shape: shape, axes: *axes, terms: n + 4}
flops: "(affine ? 7 : 5) * prod(shape)"
reference:
  source: reference.hip
  entry: layer_norm_reference
  let: {team: "min(ceil(n / 64), 256)", teams: floor(256 / team)}
  block: [team, teams]
  grid: [ceil(row_count / teams)]
  args: [x, gamma, beta, y, y.magnitude, rows, columns, row_count, n, [eps, ceiling]]
  slices:
    row_count: {x: "reduced[0] == len(kept) ? n : 0", y: n}
kernel:
  source: layer_norm.hip
  entry: layer_norm<hiplens::${type}, ${width}>
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8: it does not unpack ${type}
    x.strides == strides(shape) && y.strides == x.strides:
      it needs row-major tensors with no padding
  block: [threads]
  grid: [row_count]
  args: [x, gamma, beta, y, rows, columns, n, eps]
