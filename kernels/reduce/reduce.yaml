description: The sum, mean, maximum or minimum of x over some axes, which are removed
params:
  fn: {value: sum, choices: [sum, mean, max, min], help: The reduction; max and min keep a NaN}
  shape: {value: [33, 1000], size: true, help: The extents of x}
  axis: {value: -1, help: "The axis, or list of axes, to reduce"}
  type: {value: f16, help: The format of x}
  out_type:
    value: "!adds || bits(type) > (is_float(type) ? 8 : 32) ? type : is_float(type) ? f32 : i32"
    help: The format of y; wider than type for sums of integers and of 8-bit floats
let:
  adds: fn in ['sum', 'mean']
  rank: len(shape)
  reduced: "[i for i in range(rank) if i in list(axis) || i - rank in list(axis)]"
  kept: "[i for i in range(rank) if !(i in reduced)]"
  # A row is the n elements that differ only along the reduced axes.
  n: prod([shape[i] for i in reduced])
  row_count: prod(shape) / n
  rows: "[[shape[i], strides(shape)[i]] for i in reverse(kept)]"
  columns: "[[shape[i], strides(shape)[i]] for i in reverse(reduced)]"
  # Contiguous rows that start on 16-byte boundaries are read in vectors.
  width: "reduced[0] == len(kept) && n * bits(type) % 128 == 0 ? 128 / bits(type) : 1"
  # Rows that lie side by side are read 64 at a time. NVIDIA's GPUs have not been timed that way.
  across: "rank - 1 in kept && shape[-1] >= 16 && !startswith(device.arch, 'sm_')"
  blocks: "across ? ceil(row_count / 64) : row_count"
  # A few long rows would leave most of a GPU idle, so several blocks share each row.
  shares: "min(ceil(n / (across ? 256 : width * 2048)), ceil(1024 / blocks))"
  threads: min(256, ceil(n / width / 4 / device.wave) * device.wave)
  accumulator: "bits(type) == 64 ? type : is_float(type) ? f32 : i64"
  divisor: "fn == 'mean' ? n : 1"
  high: "is_float(type) ? 1 : 100"
  low: "is_signed(type) ? -high : 0"
requires:
  len(reduced) > 0 && len(reduced) == len(list(axis)):
    axis is ${axis}, but must name different axes of the ${rank} in shape
  fn != 'mean' || is_float(type): the mean of integers is a fraction; use fn=sum or a float type
  is_float(type) == is_float(out_type):
    ${type} and ${out_type} must both be floating-point formats or both be integers
inputs:
  x:
    type: type
    shape: shape
    axes: [..., batch, plane, row, column]
    generator: "uniform ${low} ${high}"
outputs:
  y:
    type: out_type
    shape: "[shape[i] for i in kept]"
    axes: "[pad(['batch', 'plane', 'row', 'column'], rank, '')[i - rank] for i in kept]"
    terms: "adds ? n : 0"
flops: prod(shape)
reference:
  source: reference.hip
  entry: reduce_reference<fn_${fn}>
  let: {team: "min(ceil(n / 64), 256)", teams: floor(256 / team)}
  block: [team, teams]
  grid: [ceil(row_count / teams)]
  args: [x, y, y.magnitude, rows, columns, row_count, n]
  slices:
    row_count: {x: "reduced[0] == len(kept) ? n : 0", y: 1}
kernel:
  source: reduce.hip
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8: it does not unpack ${type}
    x.strides == strides(shape) && y.strides == strides(y.shape):
      it needs row-major tensors with no padding
  workspace:
    parts: {type: accumulator, shape: [row_count, shares], axes: [row, share]}
  steps:
    - when: "!across && shares == 1"
      entry: reduce<fn_${fn}, ${width}, hiplens::${type}, hiplens::${out_type}>
      block: [threads]
      grid: [row_count]
      args: [x, y, rows, columns, n, divisor]
    - when: "!across && shares > 1"
      entry: reduce<fn_${fn}, ${width}, hiplens::${type}, hiplens::${accumulator}>
      block: [threads]
      grid: [row_count, shares]
      args: [x, parts, rows, columns, n, 1]
    - when: across
      entry: "reduce_across<fn_${fn}, hiplens::${type}, hiplens::${shares > 1 ? accumulator : out_type}>"
      block: [64, 4]
      grid: [blocks, shares]
      args: [x, "shares > 1 ? parts : y", rows, columns, row_count, n, "shares > 1 ? 1 : divisor"]
    - when: shares > 1
      entry: reduce<fn_${fn}, 1, hiplens::${accumulator}, hiplens::${out_type}>
      block: [device.wave]
      grid: [row_count]
      args: [parts, y, [[row_count, shares]], [[shares, 1]], shares, divisor]
