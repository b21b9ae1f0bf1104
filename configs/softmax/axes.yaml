description: Last, first and scattered axes, and a row too long for the registers
extends: softmax
cases:
  - {shape: [77]}
  - {shape: [9, 4096]}
  - {shape: [2, 20000]}
  - {shape: [50, 7], axis: 0}
  - {shape: [4, 6, 10, 3], axis: [0, 2]}
sweep:
  type: [f16, f32]
