"""The shipped kernels beside a device copy and PyTorch, which calls cuBLAS and cuDNN."""

from collections.abc import Callable
from functools import partial

import torch
from clock import Rows, result
from support import sets
from torch.nn import functional

ROWS = "[16384, 4096]"


def peer_us(action: Callable[[], object]) -> float:
    """Launches that are queued back to back, so that the host's time is hidden."""
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(20):
        action()
    start.record()
    for _ in range(100):
        action()
    stop.record()
    stop.synchronize()
    return start.elapsed_time(stop) * 10


def timing(operation: str, **settings: object) -> dict:
    return result(operation, "--device", "cuda", *sets(**settings))["timing"]


def halves(*shape: int) -> torch.Tensor:
    return torch.rand(shape, device="cuda", dtype=torch.float16) * 2 - 1


def measure() -> Rows:
    torch.backends.cudnn.benchmark = True
    x, y, scale = halves(16384, 4096), halves(16384, 4096), halves(4096)
    copy = 2 * x.nbytes / peer_us(lambda: y.copy_(x)) * 1e6
    rows = [(f"a device copy on {torch.cuda.get_device_name()}", f"{copy / 1e12:.2f} TB/s")]
    streaming = [
        ("binary", {"shape": ROWS}, lambda: x + y),
        *(
            ("activation", {"shape": ROWS, "fn": fn}, partial(getattr(functional, fn), x))
            for fn in ("relu", "gelu", "silu", "tanh", "selu")
        ),
        ("layernorm2d", {"m": 16384, "n": 4096}, lambda: torch.layer_norm(x, [4096], scale, scale)),
        ("rms_norm", {"shape": ROWS}, lambda: functional.rms_norm(x, [4096])),
        ("softmax", {"shape": ROWS}, lambda: functional.softmax(x, -1)),
    ]
    for name, settings, peer in streaming:
        own = timing(name, **settings)
        share, ratio = own["bytes_per_second"] / copy, peer_us(peer) / own["median_us"]
        figure = f"{own['median_us']:.0f} us, {share:.0%} of the copy, {ratio:.2f}x PyTorch"
        rows.append((f"{name} {settings.get('fn', '')}".strip(), figure))

    a, b = halves(4096, 4096), halves(4096, 4096)
    image = halves(32, 128, 56, 56).contiguous(memory_format=torch.channels_last)
    weights = halves(128, 128, 3, 3).contiguous(memory_format=torch.channels_last)
    conv = {"n": 32, "c": 128, "k": 128, "image": [56, 56], "pad_left": [1, 1], "pad_right": [1, 1]}
    products = [
        ("matmul", {"m": 4096, "n": 4096, "k": 4096, "out_type": "f16"}, "cuBLAS", lambda: a @ b),
        ("conv", conv, "cuDNN", lambda: functional.conv2d(image, weights, padding=1)),
    ]
    for name, settings, library, peer in products:
        own = timing(name, **settings)
        rate, share = own["flops_per_second"] / 1e12, peer_us(peer) / own["median_us"]
        rows.append((name, f"{rate:.0f} TFLOP/s, {share:.0%} of {library}'s {rate / share:.0f}"))
    ceilings = f"{own['flops_ceiling'] / 1e12:.0f} TFLOP/s, {own['bytes_ceiling'] / 1e12:.2f} TB/s"
    return [*rows, ("hiplens's own ceilings for f16", ceilings)]
