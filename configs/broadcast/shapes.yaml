description: New axes first, last and between, and axes of extent 1
extends: broadcast
cases:
  - {shape: [], out_shape: [5, 7]}
  - {shape: [64], out_shape: [33, 64]}
  - {shape: [33], out_shape: [33, 64], dimensions: [0]}
  - {shape: [4, 1, 6], out_shape: [4, 5, 6]}
  - {shape: [3, 7], out_shape: [2, 3, 5, 7], dimensions: [1, 3]}
sweep:
  type: [f16, i32, f4E2M1FN]
