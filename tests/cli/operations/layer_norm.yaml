faults:
  - file: layer_norm.hip
    old: "row.variance(mean)"
    new: "row.variance(mean) * n / (n - 1)"
    set: {type: f32}
  - file: layer_norm.hip
    old: "row.variance(mean)"
    new: "row.variance(0) - mean * mean"
    set: {type: f32, shape: [33, 64], x.generator: normal 1000 1}
impossible:
  - {set: {axis: 2}, says: must name different axes of the 2}
  - {set: {axis: [1, -1]}, says: must name different axes}
  - {set: {type: i32}, says: floating-point}
  - {set: {eps: -1}, says: cannot be negative}
