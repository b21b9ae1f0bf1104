description: Inference and training, with channels first and last
extends: batch_norm
cases:
  - {shape: [64, 10]}
  - {shape: [8, 4, 14, 28]}
  - {shape: [3, 9, 11, 6], axis: -1}
  - {shape: [5, 3, 7], axis: 0, type: f32}
sweep:
  training: [false, true]
  affine: [false, true]
