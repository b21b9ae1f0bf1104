faults:
  - {file: rms_norm.hip, old: "/ A(n)", new: "/ A(n - 2)"}
impossible:
  - {set: {axis: -3}, says: must name different axes of the 2}
