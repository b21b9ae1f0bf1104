description: The 300 cases of Composable Kernel's smoke test
extends: layernorm2d
params:
  fused_quant: "out_type == type ? 0 : 1"
cases:
  - {m: 99, n: 13}
  - {m: 17, n: 16}
  - {m: 1, n: 100}
  - {m: 4, n: 128}
  - {m: 80, n: 127}
  - {m: 22, n: 255, stride: 256}
  - {m: 7, n: 599}
  - {m: 19, n: 512}
  - {m: 33, n: 313, stride: 1000}
  - {m: 11, n: 510}
  - {m: 171, n: 676, stride: 818}
  - {m: 91, n: 636}
  - {m: 12, n: 768, stride: 800}
  - {m: 100, n: 766, stride: 812}
  - {m: 31, n: 1024}
  - {m: 64, n: 1000, stride: 1004}
  - {m: 8, n: 1501}
  - {m: 3, n: 1826}
  - {m: 5, n: 2040}
  - {m: 7, n: 2734}
  - {m: 1, n: 3182}
  - {m: 9, n: 4096}
  - {m: 3, n: 8192}
  - {m: 3, n: 9120}
  - {m: 1, n: 10547}
sweep:
  type: [f16, bf16]
  out_type: [type, i8, f8E4M3FN]
  fused_add: [0, 1]
