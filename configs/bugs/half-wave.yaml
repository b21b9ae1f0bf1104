description: A reduction written for 32 lanes; it is right on a GPU whose waves have 32
extends: reduce
params:
  shape: [33, 500]
  type: f32
  fixed: {value: false, help: Compile the repair in}
kernel:
  source: half-wave.hip
  entry: row_sum
  defines: {FIXED: fixed}
  block: [device.wave]
  grid: ["shape[0]"]
  args: [x, y, "shape[1]"]
