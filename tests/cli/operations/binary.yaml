faults:
  - {file: binary.hip, old: "i < n; i++", new: "i < n - 1; i++"}
  - {file: binary.hip, old: "T(a >> (bits - 1))", new: "T(0)", set: {fn: shr, type: i32}}
  - {file: binary.hip, old: ": a / b;", new: ": a / b * 1.000001f;", set: {fn: div, type: f32}}
impossible:
  - {set: {fn: shl}, says: shl works on the bits of integers}
  - {set: {fn: and, type: f32}, says: f32 is a floating-point format}
