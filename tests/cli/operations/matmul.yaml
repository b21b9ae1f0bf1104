faults:
  - {file: naive.hip, old: "int p = 0;", new: "int p = 1;", kernel: naive}
  - {file: tiled.hip, old: "first + x < k", new: "first + x < k - 1", kernel: tiled}
  - {file: pipelined.hip, old: "{a, rows, depth,", new: "{a, rows, depth - 1,"}
impossible:
  - {set: {lda: 71}, says: a stored row of a has 72 elements}
  - {set: {transpose_rhs: true, ldb: 71}, says: a stored row of b has 72 elements}
  - {set: {ldc: 199}, says: a row of c has 200 elements}
  - {set: {type: i8, rhs_type: f16}, says: only pk_i4 multiplies both floats and integers}
  - {set: {out_type: i32}, says: both must be floats or both integers}
  - {set: {rhs_type: f64}, says: f64 goes only with f64}
  - {set: {type: i8, alpha: 0.5}, says: whole numbers}
