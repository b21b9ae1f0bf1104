faults:
  - {file: reduce.hip, old: "j < n;", new: "j < n - 1;", set: {shape: [33, 999]}}
  - {file: reduce.hip, old: "load(row, 0)", new: "0", set: {fn: max, x.generator: uniform -2 -1}}
impossible:
  - {set: {fn: mean, type: i32}, says: mean of integers}
  - {set: {axis: []}, says: must name different axes}
