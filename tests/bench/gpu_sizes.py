"""Production sizes from a cold process whose code is cached, with every element verified."""

import statistics

import torch
import torch_check
from clock import Rows, peak_bytes, result, seconds
from support import sets

CASES = [
    ("matmul", {"m": 16384, "n": 16384, "k": 8192}, torch_check.matmul_seconds),
    ("layernorm2d", {"m": 65536, "n": 8192}, torch_check.layernorm2d_seconds),
]


def cold_runs(arguments: list[str]) -> str:
    peaks = []
    times = [seconds(lambda: peaks.append(peak_bytes("run", *arguments))) for _ in range(3)]
    return f"{statistics.median(times):.2f} s, {max(peaks) / 2**30:.2f} GiB of host memory"


def measure() -> Rows:
    rows = []
    for operation, sizes, peer_seconds in CASES:
        peer = peer_seconds(**sizes)
        torch.cuda.empty_cache()
        arguments = [operation, "--device", "cuda", "--no-timing", *sets(**sizes)]
        result(*arguments)
        stages = result(*arguments)["stages"]
        rows += [
            (f"{operation} {' x '.join(map(str, sizes.values()))}", cold_runs(arguments)),
            ("its stages", ", ".join(f"{name} {value:.2f}" for name, value in stages.items())),
            ("a warm PyTorch check in f64", f"{peer * 1e3:.0f} ms"),
        ]
    return rows
