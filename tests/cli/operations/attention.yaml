faults:
  - {file: attention.hip, old: "total *= shrink;", new: "total *= shrink > 0.9f ? 1 : shrink;"}
  - {file: attention.hip, old: "problem.visible(query)", new: "problem.visible(query + 1)", set: {causal: true}}
  # Weights coarser than the output are a fault unless weight_type says so.
  - {file: attention.hip, old: "convert<Weight>", new: "convert<bf16>"}
impossible:
  - {set: {heads: 6, kv_heads: 4}, says: cannot be shared evenly}
  - {set: {weight_type: i8}, says: "f32, f16 or bf16"}
