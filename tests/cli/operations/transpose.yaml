faults:
  - {file: tiled.hip, old: "tile[threadIdx.x][i]", new: "tile[threadIdx.x][i & 30]"}
  - {file: gather.hip, old: "< count", new: "< count - 1", kernel: gather}
impossible:
  - {set: {permutation: [0, 0]}, says: each of the 2 axes of shape once}
