description: Every transposition, in a batch with padded rows, alpha and beta
extends: matmul
params: {m: 72, n: 40, k: 104, batch: 3, alpha: 0.5, beta: -2}
cases:
  - {name: aligned, lda: 112, ldb: 120, ldc: 44}
  - {name: unaligned, lda: 107, ldb: 109, ldc: 41}
sweep:
  transpose_lhs: [false, true]
  transpose_rhs: [false, true]
