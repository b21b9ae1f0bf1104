description: y = exp(x) / sum(exp(x)), with the sum over some axes
params:
  shape: {value: [33, 1000], size: true, help: The extents of x and y}
  axis: {value: -1, help: "The axis, or list of axes, along which y sums to 1"}
  type: {value: f16, help: The format of x and y}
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
  # One rounding, as a fraction of the error that the bound allows: one of the sum's n roundings, or
  # one of the three temporaries of a 16-bit type.
  one_rounding: "max(1 / sqrt(n), bits(type) == 16 ? 1 / 3 : 0)"
requires:
  len(reduced) > 0 && len(reduced) == len(list(axis)):
    axis is ${axis}, but must name different axes of the ${rank} in shape
  is_float(type) && is_signed(type): softmax needs a signed floating-point type, not ${type}
inputs:
  x: {type: type, shape: shape, axes: &axes [..., batch, plane, row, column], generator: normal 0 2}
outputs:
  # The terms are the row's sum, plus a few roundings before and after it.
  y: {type: type, shape: shape, axes: *axes, terms: n + 4}
flops: 5 * prod(shape)
reference:
  source: reference.hip
  entry: softmax_reference
  let: {team: "min(ceil(n / 64), 256)", teams: floor(256 / team)}
  block: [team, teams]
  grid: [ceil(row_count / teams)]
  args: [x, y, y.magnitude, rows, columns, row_count, n, one_rounding]
  slices:
    row_count: {x: "reduced[0] == len(kept) ? n : 0", y: n}
kernel:
  source: softmax.hip
  entry: softmax<hiplens::${type}, ${width}>
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8: it does not unpack ${type}
    x.strides == strides(shape) && y.strides == x.strides:
      it needs row-major tensors with no padding
  block: [threads]
  grid: [row_count]
  args: [x, y, rows, columns, n]
