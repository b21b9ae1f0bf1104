description: Two to five axes
extends: instance_norm
sweep:
  type: [f16, f32]
  shape: [[7, 40], [2, 3, 101], [2, 8, 28, 28], [2, 3, 4, 5, 6]]
  affine: [false, true]
