description: One function in formats of each width
extends: binary
params: {fn: mul, shape: [4099]}
sweep:
  type: [f64, bf16, f8E4M3FN, f8E5M2FNUZ, i8, i16, i64]
