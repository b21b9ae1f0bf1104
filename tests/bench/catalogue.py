"""How long the two large shipped suites take on the emulator, from an empty cache."""

import json
import os
import resource
import subprocess
import tempfile
import time

from support import HIPLENS


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def suite(name: str) -> tuple[str, str]:
    command = [HIPLENS, "run", name, "--device", "emu", "--json"]
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "XDG_CACHE_HOME": cache}
        start, cpu_before = time.perf_counter(), cpu_seconds()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu_before
    verdicts = [json.loads(line)["verdict"] for line in done.stdout.splitlines()]
    passed = f"{verdicts.count('pass')} of {len(verdicts)} pass"
    return f"{name} on emu, empty cache", f"{seconds:.1f} s ({cpu:.1f} s of CPU), {passed}"


def measure() -> list[tuple[str, str]]:
    return [suite("matmul/default"), suite("layernorm2d/smoke")]
