description: Less than a vector, less than a block, and many blocks
extends: dot
sweep:
  type: [f16, f32, f64, i8]
  n: [1, 7, 1000, 100003]
