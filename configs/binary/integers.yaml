description: All eight functions, with results that wrap, zero divisors and shifts out of range
extends: binary
params: {shape: [3, 5, 211]}
cases:
  - {type: i32}
  - {type: ui8}
sweep:
  fn: [add, sub, mul, div, and, or, shl, shr]
