description: The four arithmetic functions
extends: binary
sweep:
  type: [f16, f32]
  fn: [add, sub, mul, div]
