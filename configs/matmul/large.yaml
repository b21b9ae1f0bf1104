description: IREE's large shapes, with dynamic and with static sizes
extends: matmul
cases:
  - {m: 457, k: 330, n: 512}
  - {m: 438, k: 331, n: 513}
  - {m: 540, k: 332, n: 516}
  - {m: 1000, k: 4, n: 512}
  - {m: 4, k: 1000, n: 512}
  - {m: 512, k: 1000, n: 4}
  - {m: 513, k: 128, n: 55}
  - {m: 7, k: 160, n: 31}
  - {m: 512, k: 330, n: 33}
  - {m: 1, k: 1000, n: 1000, accumulate: true}
  - {m: 1000, k: 1000, n: 1, accumulate: true}
  - {m: 1000, k: 1000, n: 1}
sweep:
  dynamicity: [dynamic, static]
