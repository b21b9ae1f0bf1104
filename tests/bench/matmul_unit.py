"""The shipped f16 matmul as hiplens compiles it for large sizes on Hopper, for its peers."""

import ctypes
import os
from pathlib import Path

KERNELS = Path(__file__).parents[2] / "kernels"
SHARED = 4 * (128 + 256) * 64 * 2
ENTRY = "matmul_pipelined<hiplens::f16, hiplens::f16, hiplens::f32>"
CODE = f"""
#define MATRIX_UNIT 1
#define TRANSPOSE_LHS 0
#define TRANSPOSE_RHS 0
#define SHAPE 128, 256, 64, 8, 1, 4
#define SHARED_BYTES {SHARED}
#define COPIES direct
#include <hip/hip_runtime.h>
#include "pipelined.hip"
"""
OPTIONS = ("-std=c++17", *(f"-I{KERNELS / name}" for name in ("matmul", "include", "include/cuda")))


def compile_alone() -> None:
    """One call of NVRTC, with nothing of hiplens around the kernel."""
    nvrtc = ctypes.CDLL(f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/lib64/libnvrtc.so")
    words = [*OPTIONS, "--gpu-architecture=sm_90a", "-default-device", "--minimal", "--no-cache"]
    options = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), CODE.encode(), b"unit", 0, None, None)
    nvrtc.nvrtcAddNameExpression(program, f"&{ENTRY}".encode())
    assert nvrtc.nvrtcCompileProgram(program, len(words), options) == 0
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
