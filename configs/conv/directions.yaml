description: The three directions, with groups, strides, dilation and uneven padding
extends: conv
params:
  g: 3
  k: 16
  c: 8
  image: [11, 14]
  filter: [3, 2]
  strides: [2, 1]
  dilations: [1, 3]
  pad_left: [1, 2]
  pad_right: [2, 0]
sweep:
  direction: [forward, backward_data, backward_weight]
