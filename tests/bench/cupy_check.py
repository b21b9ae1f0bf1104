"""The peer of gpu_loop.py: a script that checks every element of the same f16 product with CuPy.

cupy_check.py SIZE
"""

import sys

import cupy as cp
import numpy as np
from matmul_unit import CODE, ENTRY, OPTIONS, SHARED

size = int(sys.argv[1])
module = cp.RawModule(code=CODE, options=OPTIONS, name_expressions=[ENTRY])
kernel = module.get_function(ENTRY)
kernel.max_dynamic_shared_size_bytes = SHARED

a, b = (cp.random.uniform(-1, 1, (size, size), cp.float32).astype(cp.float16) for _ in range(2))
c = cp.full((size, size), cp.nan, cp.float32)
strides = np.array([(0, size, 1)], "i8,i8,i8")
arguments = (a, b, c, *[np.int32(size)] * 3, *[strides] * 3, np.float32(1), np.float32(0))
kernel((size // 128 * size // 256,), (256,), arguments, shared_mem=SHARED)

a, b = a.astype(cp.float64), b.astype(cp.float64)
want = a @ b
magnitude = abs(want) + cp.sqrt((a * a) @ (b * b))
allowed = 2.0**-23 * abs(want) + 2.0**-24 * magnitude * (4 * size**0.5 + size / 4)
sys.exit(int(not (abs(c - want) <= allowed).all()))
