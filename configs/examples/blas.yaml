description: The vendor's BLAS, called from a launcher; it needs a GPU and that library
extends: matmul
params: {m: 512, n: 512, k: 512}
kernel:
  source: blas.hip
  launcher: gemm
  flags: "-l${startswith(device.arch, 'sm_') ? 'cublas' : 'rocblas'}"
  args: [a, b, c, m, n, k]
