description: Last, first, middle and scattered axes, and a row too long for the registers
extends: rms_norm
cases:
  - {shape: [77]}
  - {shape: [9, 4096]}
  - {shape: [2, 20000]}
  - {shape: [50, 7], axis: 0}
  - {shape: [3, 40, 5], axis: 1}
  - {shape: [4, 6, 10, 12], axis: [-2, -1]}
  - {shape: [4, 6, 10, 3], axis: [0, 2]}
sweep:
  affine: [false, true]
