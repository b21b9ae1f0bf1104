description: IREE's small shapes, with dynamic and with static sizes
extends: matmul
cases:
  - {m: 1, k: 1, n: 1, accumulate: true}
  - {m: 1, k: 1, n: 1}
  - {m: 2, k: 2, n: 2, accumulate: true}
  - {m: 4, k: 4, n: 4, accumulate: true}
  - {m: 8, k: 8, n: 8, accumulate: true}
  - {m: 9, k: 9, n: 9, accumulate: true}
  - {m: 6, k: 13, n: 3, accumulate: true}
  - {m: 15, k: 37, n: 7}
  - {m: 81, k: 19, n: 41, accumulate: true}
  - {m: 1, k: 10, n: 10, accumulate: true}
  - {m: 1, k: 10, n: 10}
  - {m: 10, k: 1, n: 10, accumulate: true}
  - {m: 10, k: 10, n: 1, accumulate: true}
  - {m: 10, k: 10, n: 1}
sweep:
  dynamicity: [dynamic, static]
