description: Each MX element format, and a mixed pair
extends: scaled_matmul
params: {m: 33, n: 65, k: 96}
cases:
  - {type: f4E2M1FN}
  - {type: f6E2M3FN}
  - {type: f6E3M2FN}
  - {type: f8E4M3FN}
  - {type: f8E5M2}
  - {type: f8E4M3FN, rhs_type: f4E2M1FN}
