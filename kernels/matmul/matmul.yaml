description: c = alpha a b + beta c, row-major
params:
  m: {value: 130, size: true, min: 1, help: The rows of c}
  n: {value: 200, size: true, min: 1, help: The columns of c}
  k: {value: 72, size: true, min: 1, help: The products in each sum}
  batch: {value: 1, size: true, min: 1, help: "How many matrices; with 1 there is no batch axis"}
  type:
    value: f16
    help: The format of a
    choices: [f16, bf16, f32, f64, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ, f6E2M3FN, f6E3M2FN,
              f4E2M1FN, i8, ui8, i32]
  rhs_type:
    value: "type == ui8 ? i8 : type"
    help: The format of b
    choices: [f16, bf16, f32, f64, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ, f6E2M3FN, f6E3M2FN,
              f4E2M1FN, i8, ui8, i32, pk_i4]
  out_type:
    value: "!is_float(type) ? i32 : type == f64 ? f64 : f32"
    help: The format of c
    choices: [f32, f16, bf16, f64, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ, i32, i8]
  transpose_lhs: {value: false, help: "Store a as [k, m]"}
  transpose_rhs: {value: false, help: "Store b as [n, k]"}
  accumulate: {value: false, help: Add to c; makes beta 1}
  alpha: {value: 1, help: The factor of the product}
  beta: {value: "accumulate ? 1 : 0", help: "The factor of what c held; with 0, c is not read"}
  lda: {value: "transpose_lhs ? m : k", help: Elements from one stored row of a to the next}
  ldb: {value: "transpose_rhs ? k : n", help: The same for b}
  ldc: {value: n, help: The same for c}

let:
  batch_axis: "batch > 1 ? [batch] : []"
  a_stored: "transpose_lhs ? [k, m] : [m, k]"
  b_stored: "transpose_rhs ? [n, k] : [k, n]"
  # Integers and the narrowest floats are drawn from their whole range, to test every encoding.
  a_reach: "is_float(type) && bits(type) >= 8 ? 1 : min(highest(type), 255)"
  b_reach: "is_float(rhs_type) && bits(rhs_type) >= 8 ? 1 : min(highest(rhs_type) + 1, 128)"
  sum_type: "!is_float(type) ? i32 : type == f64 ? f64 : f32"
  # The batch, row and column strides of a [m, k], b [k, n] and c [m, n], however they are stored.
  a_steps: "[pad(a.strides, 3, 0)[i] for i in (transpose_lhs ? [0, 2, 1] : [0, 1, 2])]"
  b_steps: "[pad(b.strides, 3, 0)[i] for i in (transpose_rhs ? [0, 2, 1] : [0, 1, 2])]"
  c_steps: pad(c.strides, 3, 0)

requires:
  lda >= a_stored[1]: lda is ${lda}, but a stored row of a has ${a_stored[1]} elements
  ldb >= b_stored[1]: ldb is ${ldb}, but a stored row of b has ${b_stored[1]} elements
  ldc >= n: ldc is ${ldc}, but a row of c has ${n} elements
  is_float(type) == is_float(rhs_type) || rhs_type == pk_i4:
    a is ${type} and b is ${rhs_type}, but only pk_i4 multiplies both floats and integers
  is_float(type) == is_float(out_type):
    a is ${type} and c is ${out_type}, but both must be floats or both integers
  (type == f64) == (rhs_type == f64): a is ${type} and b is ${rhs_type}, but f64 goes only with f64
  is_float(type) || alpha == floor(alpha) && beta == floor(beta):
    alpha and beta must be whole numbers for a product of integers

inputs:
  a:
    type: type
    shape: batch_axis + a_stored
    axes: [..., batch, row, column]
    strides: "[a_stored[0] * lda for i in batch_axis] + [lda, 1]"
    generator: "uniform ${is_signed(type) ? -a_reach : 0} ${a_reach}"
  b:
    type: rhs_type
    shape: batch_axis + b_stored
    axes: [..., batch, row, column]
    strides: "[b_stored[0] * ldb for i in batch_axis] + [ldb, 1]"
    generator: "uniform ${is_signed(rhs_type) ? -b_reach : 0} ${b_reach}"
outputs:
  c:
    type: out_type
    shape: batch_axis + [m, n]
    axes: [..., batch, row, column]
    strides: "[m * ldc for i in batch_axis] + [ldc, 1]"
    generator: "${beta == 0 ? 'none' : is_float(type) ? 'uniform -1 1' : 'integers -100 100'}"
    terms: "k + (beta == 0 ? 0 : 1)"
flops: 2 * batch * m * n * k

reference:
  source: reference.hip
  entry: matmul_reference
  block: [16, 16]
  grid: [ceil(m / 64) * ceil(n / 64) * batch]
  args: [a, b, c, c.magnitude, m, n, k, transpose_lhs, transpose_rhs, alpha, beta]
  slices:
    batch: {a: m * k, b: k * n, c: m * n}
    m: {a: "transpose_lhs ? 1 : k", c: n}
    n: {b: "transpose_rhs ? k : 1", c: 1}

kernels:
  matrix_core: &pipelined
    source: pipelined.hip
    entry: matmul_pipelined<hiplens::${type}, hiplens::${rhs_type}, hiplens::${out_type}>
    compute: sum_type
    let: &tiling
      matrix_unit: true
      nvidia: startswith(device.arch, 'sm_')
      # CDNA 4's wide instructions take twice the depth, and its 160 KiB of LDS holds larger tiles.
      wide: matrix_unit && device.arch == 'gfx950'
      # The MFMAs of CDNA 3 and 4 take these as they are.
      byte_formats: >-
        wide ? [i8, f8E4M3FN, f8E5M2] : device.arch == 'gfx942' ? [i8, f8E4M3FNUZ, f8E5M2FNUZ] : []
      # Other formats narrower than 16 bits may be widened to 16 bits on their way to LDS.
      operand_bytes: >-
        type != rhs_type && bits(type) + bits(rhs_type) == 32 ? 4
        : matrix_unit && type == rhs_type && type in byte_formats ? 1
        : max(bits(type), bits(rhs_type), 16) / 8
      # Large tiles reuse more of what they load, but need a large problem to fill the device.
      large: min(m, n) >= 128 && batch * m * n >= 2097152 && type != f64
      huge: large && matrix_unit && device.arch == 'sm_90' && type == rhs_type && bits(type) == 16
      in_runs: >-
        all([count % 8 == 0 for count in [a_stored[1], b_stored[1]] +
             a.strides[:-1] + b.strides[:-1]])
      roomy: wide && type == rhs_type && bits(type) == 16 && batch * m * n >= 16777216
      side: "large ? (roomy ? 256 : 128) : 64"
      tile: "huge ? [128, 256, 64] : [side, side, (wide ? 128 : 64) / operand_bytes]"
      waves: "huge ? [8, 1] : side == 256 || large && device.wave == 32 ? [2, 4] : [2, 2]"
      stages: "huge ? 4 : nvidia ? 3 : 2"
      shared_bytes: >-
        max(stages * (tile[0] + tile[1]) * tile[2] * operand_bytes,
        (tile[0] / waves[0] + 8) * (tile[1] + 8) * bits(sum_type) / 8)
    requires:
      a.strides[-1] == 1 && b.strides[-1] == 1 && c.strides[-1] == 1: it needs contiguous rows
      max(a_steps[1:] + b_steps[1:] + c_steps[1:]) < 4294967296: it keeps row strides in 32 bits
    defines:
      MATRIX_UNIT: matrix_unit
      TRANSPOSE_LHS: transpose_lhs
      TRANSPOSE_RHS: transpose_rhs
      SHAPE: ${tile[0]}, ${tile[1]}, ${tile[2]}, ${waves[0]}, ${waves[1]}, ${stages}
      SHARED_BYTES: shared_bytes
      COPIES: "${!huge ? 'either' : in_runs ? 'direct' : 'indirect'}"
    block: [prod(waves) * device.wave]
    grid: ["ceil(m / tile[0]) * ceil(n / tile[1]) * batch"]
    shared: shared_bytes
    args: &arguments [a, b, c, m, n, k, a_steps, b_steps, c_steps, alpha, beta]
  pipelined:
    <<: *pipelined
    let: {<<: *tiling, matrix_unit: false}
  tiled: &tiled
    source: tiled.hip
    entry: matmul_tiled<hiplens::${type}, hiplens::${rhs_type}, hiplens::${out_type}>
    compute: sum_type
    requires:
      batch <= 65535 && m <= 65535 * 16: a grid has at most 65,535 blocks along y and z
    block: [16, 16]
    grid: [ceil(n / 16), ceil(m / 16), batch]
    args: *arguments
  naive:
    <<: *tiled
    source: naive.hip
    entry: matmul_naive<hiplens::${type}, hiplens::${rhs_type}, hiplens::${out_type}>
