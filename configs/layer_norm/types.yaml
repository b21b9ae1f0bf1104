description: The other floating-point formats
extends: layer_norm
params: {affine: true}
sweep:
  type: [bf16, f32, f64]
