description: Windows that overlap, tile and skip, in one to three dimensions
extends: pool
cases:
  - {shape: [2, 3, 17, 22]}
  - {shape: [1, 8, 28, 28], window: [3, 3], strides: [2, 2]}
  - {shape: [2, 2, 11, 13], window: [2, 5], strides: [3, 1]}
  - {shape: [4, 3, 101], window: [4], strides: [3]}
  - {shape: [1, 2, 7, 8, 9], window: [3, 2, 2], strides: [1, 2, 3]}
sweep:
  fn: [max, avg]
  padding: [valid, same]
