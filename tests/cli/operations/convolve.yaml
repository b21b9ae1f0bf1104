faults:
  - {file: convolve.hip, old: "out - length + 1", new: "out - length + 2"}
impossible:
  - {set: {shape: [4, 4, 4]}, says: a signal or an image}
  - {set: {filter_shape: [3]}, says: as many axes as x}
