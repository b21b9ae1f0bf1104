description: Other formats, and weights rounded as a kernel on matrix units rounds them
extends: attention
params: {head_dim: 40}
cases:
  - {type: f32}
  - {type: f64}
  - {type: f16, weight_type: f16}
  - {type: bf16, weight_type: bf16}
