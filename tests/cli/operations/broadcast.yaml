faults:
  - {file: broadcast.hip, old: "source.offset(to)", new: "source.offset(to - (to == count - 1))"}
impossible:
  - {set: {out_shape: [5, 13, 68]}, says: must be 1 or that of its axis}
  - {set: {dimensions: [1, 1]}, says: a different axis}
  - {set: {dimensions: [1, 3]}, says: a different axis}
  - {set: {out_shape: [67]}, says: cannot drop axes}
