description: A softmax uses exp2 without scaling its argument; each row still sums to 1
extends: softmax
params:
  shape: [33, 200]
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: exp2-for-exp.hip
  entry: softmax
  defines: {FIXED: fixed}
  block: [64]
  grid: ["ceil(shape[0] / 64)"]
  args: [x, y, "shape[0]", "shape[1]"]
