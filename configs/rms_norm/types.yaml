description: The other floating-point formats
extends: rms_norm
params: {affine: true}
sweep:
  type: [bf16, f32, f64]
