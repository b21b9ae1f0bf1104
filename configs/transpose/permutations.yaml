description: Matrices, and the changes of layout that convolutions and attention make
extends: transpose
cases:
  - {shape: [64, 96]}
  - {shape: [1, 100]}
  - {shape: [3, 45, 70], permutation: [0, 2, 1]}
  - {shape: [2, 35, 9, 11], permutation: [0, 2, 3, 1]}
  - {shape: [2, 17, 4, 32], permutation: [0, 2, 1, 3]}
  - {shape: [2, 3, 4, 5, 6]}
sweep:
  type: [f16, f32, f6E3M2FN]
