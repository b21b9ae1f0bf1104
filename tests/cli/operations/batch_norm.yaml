faults:
  - file: batch_norm.hip
    old: "take * variance"
    new: "take * variance * n / (n - 1)"
    set: {training: true, type: f32}
  - {file: batch_norm.hip, old: "(var, 1) + eps", new: "(var, 1)", set: {type: f32}}
impossible:
  - {set: {axis: 4}, says: shape has 4 axes}
  - {set: {momentum: 1.5}, says: between 0 and 1}
