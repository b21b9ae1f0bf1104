faults:
  - {file: dot.hip, old: "i < length)", new: "i < length - 1)"}
impossible:
  - {set: {type: i8, out_type: f32}, says: both be integers}
