"""What the benchmarks share."""

import json
import statistics
import time
from collections.abc import Callable

from support import hiplens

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
