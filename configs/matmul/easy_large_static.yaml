description: Whole tiles only, with static sizes
extends: matmul
cases:
  - {m: 512, k: 128, n: 512, accumulate: true}
  - {m: 512, k: 128, n: 512}
dynamicity: static
