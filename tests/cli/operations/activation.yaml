faults:
  - {file: activation.hip, old: "0.70710678118654752440", new: "0.7071", set: {fn: gelu, type: f32}}
  - {file: activation.hip, old: "x < 0 ? 0 : x", new: "x > 0 ? x : 0", set: {x.generator: special}}
impossible:
  - {set: {type: i8}, says: "floating-point type, not i8"}
