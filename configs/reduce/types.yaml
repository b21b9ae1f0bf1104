description: Sums in other formats
extends: reduce
sweep:
  type: [bf16, f32, f64, i8]
