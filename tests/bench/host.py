"""Generating and comparing 16M elements beside NumPy, and the memory that a case takes."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from clock import Rows, median_seconds, peak_bytes
from support import run, sets, write

COUNT = 1 << 24
CASE = ["activation", "--device", "emu", "--no-timing"]


def stages(generator: str, threads: int) -> dict[str, float]:
    """The least over several seeds in one process, as in the explorer."""
    config = f"""
        extends: activation
        params: {{shape: [{COUNT}]}}
        inputs: {{x: {{generator: {generator}}}}}
        sweep: {{seed: [1, 2, 3, 4, 5]}}
        """
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder) / "seeds.yaml", config)
        results = run(path, "--device", "emu", env=os.environ | {"OMP_NUM_THREADS": str(threads)})
    # A large input is generated as it is loaded.
    return {
        "generating": min(r["stages"]["generating"] + r["stages"]["loading"] for r in results),
        "comparing": min(r["stages"]["comparing"] for r in results),
    }


def measure() -> Rows:
    random, cores = np.random.default_rng(1), os.cpu_count() or 1
    want = random.normal(size=COUNT)
    got, magnitude = want.astype(np.float16), abs(want)
    peers = {
        "uniform -1 1": lambda: random.uniform(-1, 1, COUNT).astype(np.float16),
        "normal 0 2": lambda: random.normal(0, 2, COUNT).astype(np.float16),
        "compare": lambda: (abs(got - want) <= 2.0**-10 * abs(want) + 1e-6 * magnitude).all(),
    }
    rows = []
    for name, peer in peers.items():
        generator, stage = (
            ("normal 0 2", "comparing") if name == "compare" else (name, "generating")
        )
        one, every = (stages(generator, threads)[stage] for threads in (1, cores))
        ratio = median_seconds(peer, 3) / one
        figure = (
            f"{one * 1e3:.0f} ms on one core, {ratio:.1f}x NumPy; {every * 1e3:.0f} ms on {cores}"
        )
        rows.append((f"{name}, f16", figure))
    for count in (COUNT // 2, COUNT * 5):
        peaks = []
        for traced in "01":
            with mock.patch.dict(os.environ, HIPLENS_AUTO_TRACE=traced):
                peaks.append(peak_bytes("run", *CASE, *sets(shape=[count])) / count)
        figure = "{:.1f} bytes an element; {:.1f} with the automatic trace".format(*peaks)
        rows.append((f"memory, {count:,} f16 in and out", figure))
    return rows
