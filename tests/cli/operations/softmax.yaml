faults:
  - {file: softmax.hip, old: "1 / weights.sum(itself)", new: "1 / (weights.sum(itself) + 0.01f)"}
  - {file: softmax.hip, old: "exp(value - peak)", new: "exp(value)", set: {x.generator: normal 100 10}}
impossible:
  - {set: {axis: 5}, says: must name different axes}
  - {set: {type: i8}, says: floating-point}
