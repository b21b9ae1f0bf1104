description: Other formats
extends: pool
params: {window: [3, 3], padding: same}
cases:
  - {type: f32, fn: avg}
  - {type: bf16, fn: avg}
  - {type: i8}
