description: Each pair of input and output formats
extends: matmul
params: {m: 37, n: 48, k: 80}
cases:
  - {type: f16}
  - {type: f16, out_type: f16}
  - {type: bf16}
  - {type: bf16, out_type: bf16}
  - {type: f32}
  - {type: f64}
  - {type: f8E4M3FN}
  - {type: f8E5M2}
  - {type: f8E4M3FNUZ}
  - {type: f8E5M2FNUZ}
  - {type: f6E2M3FN}
  - {type: f6E3M2FN}
  - {type: f4E2M1FN}
  - {type: f16, rhs_type: pk_i4}
  - {type: f16, rhs_type: pk_i4, out_type: f16}
  - {type: i8}
  - {type: ui8}
  - {type: i32}
