description: One function in formats of each width
extends: activation
params: {fn: gelu, shape: [3, 5, 211]}
sweep:
  type: [f64, bf16, f8E4M3FN]
