description: A convolution repeats the edge of the image where it should see zeros
extends: convolve
params:
  shape: [37, 53]
  filter_shape: [3, 3]
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: clamped-border.hip
  entry: convolve
  defines: {FIXED: fixed}
  requires:
    "filter_shape == [3, 3]": its filter is 3 x 3
  block: [16, 16]
  grid: ["ceil((shape[1] + 2) / 16)", "ceil((shape[0] + 2) / 16)"]
  args: [x, filter, y, "shape[0]", "shape[1]"]
