faults:
  - {file: instance_norm.hip, old: "blockIdx.x % channels", new: "blockIdx.x / channels", set: {affine: true}}
impossible:
  - {set: {shape: [8]}, says: too few axes}
