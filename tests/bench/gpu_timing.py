"""hiplens's times beside Nsight Compute's, for the same launches."""

import csv
import statistics

from clock import Rows, result
from support import hiplens, sets

CASES = [
    ("binary", "binary", {"shape": [1024]}),
    ("softmax", "softmax", {"shape": [2048, 1024]}),
    ("matmul", "matmul_pipelined", {"m": 1024, "n": 1024, "k": 1024}),
    ("binary", "binary", {"shape": [16384, 4096]}),
    ("matmul", "matmul_pipelined", {"m": 4096, "n": 4096, "k": 4096}),
]


def profiled_us(case: list[str], kernel: str) -> float:
    """Later launches of the timing loop, at the GPU's own clocks and with its caches warm."""
    ncu = (
        f"ncu --csv --metrics gpu__time_duration.sum --print-units base -k {kernel} "
        "--clock-control none --cache-control none --launch-skip 3 --launch-count 12"
    )
    lines = hiplens("run", *case, "--no-timing", "--repeat", 15, "--wrap", ncu).stderr.splitlines()
    table = csv.DictReader(line for line in lines if line.startswith('"'))
    return statistics.median(float(row["Metric Value"].replace(",", "")) for row in table) / 1e3


def measure() -> Rows:
    rows = []
    for operation, kernel, settings in CASES:
        case = [operation, "--device", "cuda", *sets(**settings)]
        own, peer = result(*case)["timing"], profiled_us(case, kernel)
        median = own["median_us"]
        gap = f"{median - peer:+.2f} us" if peer < 100 else f"{median / peer - 1:+.1%}"
        figure = f"{median:.2f} us against {peer:.2f}: {gap}; cold {own['cold_us']:.2f}"
        rows.append((f"{operation} {' '.join(map(str, settings.values()))}", figure))
    return [*rows, ("an empty launch", f"{own['floor_us']:.2f} us")]
