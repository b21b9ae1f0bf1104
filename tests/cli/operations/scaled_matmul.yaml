faults:
  - {file: pipelined.hip, old: "ui64(offset(i, p)) / 32", new: "ui64(offset(i, p)) / 64 * 2"}
impossible:
  - {set: {k: 48}, says: not a multiple of the 32 elements that share a scale}
