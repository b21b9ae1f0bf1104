"""From an edit to a verdict on an f16 4096^3 product, beside a CuPy script that checks the same."""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch_check
from clock import Rows, median_seconds, result
from matmul_unit import compile_alone
from support import HIPLENS, ROOT, sets
from tmux import Terminal

CASE = ["matmul/matmul.yaml", "--device", "cuda", *sets(m=4096, n=4096, k=4096)]
ROUNDS = 5
KEYS_A_SECOND = 30
HELD_SECONDS = 3


def newest_run(terminal: Terminal) -> int:
    """By the History view, which lists a run once its verdict is known."""
    found = re.search(r"│ +(\d+)  \S+  ok", terminal.text())
    return int(found[1]) if found else 0


def until_verdict(terminal: Terminal, edit: Callable[[], object]) -> float:
    terminal.settle("PASS")
    before = newest_run(terminal)
    start = time.perf_counter()
    edit()
    while newest_run(terminal) == before:
        assert time.perf_counter() < start + 60, terminal.text()
    return time.perf_counter() - start


def verdicts_a_second(terminal: Terminal) -> float:
    """While + is held on m, with the map on the screen."""
    terminal.settle("PASS")
    before = newest_run(terminal)
    terminal.type("1")
    terminal.mouse(*terminal.locate("│ m  "))
    start = time.perf_counter()
    for key in range(KEYS_A_SECOND * HELD_SECONDS):
        terminal.type("+")
        time.sleep(max(0, start + (key + 1) / KEYS_A_SECOND - time.perf_counter()))
    terminal.type("8")
    terminal.see(r"what changed")
    return (newest_run(terminal) - before) / (time.perf_counter() - start)


def measure() -> Rows:
    script = [sys.executable, Path(__file__).with_name("cupy_check.py"), "4096"]
    subprocess.run(script, check=True)
    peer = median_seconds(lambda: subprocess.run(script, check=True), 3)
    limit = torch_check.matmul_seconds(4096, 4096, 4096)
    compiler = median_seconds(compile_alone)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "kernels/matmul", folder / "matmul")

        def edit() -> None:
            with (folder / "matmul/pipelined.hip").open("a") as file:
                file.write(f"// {time.time()}\n")

        result(*CASE, "--no-timing", cwd=folder)
        headless = median_seconds(lambda: result(*CASE, "--no-timing", cwd=folder), 3)
        stages = result(*CASE, "--no-timing", cwd=folder)["stages"]
        terminal = Terminal([HIPLENS, *CASE], folder, (120, 40))
        terminal.see("not run")
        terminal.type("\r8")
        saves = [until_verdict(terminal, edit) for _ in range(ROUNDS)]
        shapes = [
            until_verdict(terminal, partial(terminal.enter, f":k={4160 + 64 * i}"))
            for i in range(ROUNDS)
        ]
        rate = verdicts_a_second(terminal)
        terminal.close()
    save, shape = statistics.median(saves), statistics.median(shapes)
    return [
        ("the CuPy script, its code cached", f"{peer:.2f} s"),
        ("a warm PyTorch check in f64", f"{limit * 1e3:.1f} ms"),
        ("k changed to verdict", f"{shape * 1e3:.0f} ms, {peer / shape:.1f}x"),
        ("kernel saved to verdict", f"{save * 1e3:.0f} ms, {peer / save:.1f}x"),
        ("NVRTC alone on that kernel", f"{compiler * 1e3:.0f} ms"),
        (f"+ held on m, at {KEYS_A_SECOND} keys a second", f"{rate:.1f} verdicts a second"),
        ("headless from a cold process", f"{headless:.2f} s, {peer / headless:.1f}x"),
        ("its stages", ", ".join(f"{name} {value:.2f}" for name, value in stages.items())),
    ]
