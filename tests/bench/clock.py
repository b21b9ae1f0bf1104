"""What the benchmarks share."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from support import HIPLENS, hiplens

Rows = list[tuple[str, str]]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_seconds(action: Callable[[], object], rounds: int = 5) -> float:
    return statistics.median(seconds(action) for _ in range(rounds))


def result(*arguments: object, **options: object) -> dict:
    """Of one case, which must pass."""
    return json.loads(hiplens("run", "--json", *arguments, **options).stdout)


def used_bytes() -> int:
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    return 1024 * sum(int(words[1]) for words in lines if words[0] in ("AnonPages:", "Shmem:"))


def peak_bytes(*arguments: object) -> int:
    """How far the machine's memory in use rises, which counts the worker and shared pages once."""
    start = peak = used_bytes()
    with subprocess.Popen([HIPLENS, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, used_bytes())
            time.sleep(0.002)
    assert process.returncode == 0
    return peak - start
