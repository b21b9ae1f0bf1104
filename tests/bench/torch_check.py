"""The limit of gpu_loop.py and gpu_sizes.py: PyTorch's check in f64, in a process that is warm and
has its inputs and the kernel's output on the GPU already."""

from collections.abc import Callable

import torch
from clock import median_seconds
from torch.nn import functional


def check_seconds(operation: Callable[..., torch.Tensor], *shapes: tuple[int, ...]) -> float:
    inputs = [torch.rand(shape, device="cuda", dtype=torch.float16) * 2 - 1 for shape in shapes]
    got = operation(*inputs)

    def check() -> None:
        want = operation(*(each.double() for each in inputs))
        assert torch.allclose(got.double(), want, rtol=1e-2, atol=0.5)

    check()
    return median_seconds(check, 3)


def matmul_seconds(m: int, n: int, k: int) -> float:
    return check_seconds(torch.matmul, (m, k), (k, n))


def layernorm2d_seconds(m: int, n: int) -> float:
    return check_seconds(
        lambda x, *affine: functional.layer_norm(x, [n], *affine), (m, n), (n,), (n,)
    )
