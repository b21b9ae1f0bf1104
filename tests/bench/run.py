"""Runs the benchmarks that this machine can, or those named, and prints Markdown tables.

PYTHONPATH=tests:tests/tui python3 tests/bench/run.py [NAME...]
"""

import importlib
import os
import sys
import tempfile

from support import devices

# Each is a module here with a `measure` that returns rows, and the kind of device that it needs.
BENCHMARKS = {
    "catalogue": "emu",
    "emulator": "emu",
    "host": "emu",
    "explorer": "emu",
    "watch": "emu",
    "repair": "emu",
    "why": "emu",
    "debugger": "emu",
    "python": "emu",
    "gpu_loop": "cuda",
    "gpu_sizes": "cuda",
    "gpu_timing": "cuda",
    "gpu_kernels": "cuda",
}


def main() -> None:
    found = {name.partition(":")[0] for name in devices()}
    for name in sys.argv[1:] or [name for name, kind in BENCHMARKS.items() if kind in found]:
        print(f"\n| {name} | Measured |\n|---|---|")
        for what, figure in importlib.import_module(name).measure():
            print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    # An explorer that is cut off leaves its edits there, and the next opens with a notice.
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        main()
