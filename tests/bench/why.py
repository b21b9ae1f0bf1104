"""How long `why` takes to name its suspects, from a kernel that has just been edited."""

import os
import pty
import shutil
import subprocess
import tempfile
import termios
import time
from pathlib import Path

from clock import Rows
from support import HIPLENS, ROOT

from repair import FAULTS, plant

# The progress line names each stage. The first of the search for repairs follows the suspects.
AFTER_SUSPECTS = (b"comparing versions", b"trying edits")
BUGS = ("dropped-tail", "missing-barrier", "half-wave", "missing-root", "clamped-border")


def seconds_to_suspects(config: Path) -> float:
    with config.with_suffix(".hip").open("a") as file:
        file.write(f"// {time.time()}\n")
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [HIPLENS, "why", "--json", "--device", "emu", str(config)]
    environment = os.environ | {"TERM": "xterm"}
    started, shown = time.monotonic(), b""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=terminal, env=environment
    ) as run:
        os.close(terminal)
        try:
            while not any(stage in shown for stage in AFTER_SUSPECTS):
                shown += os.read(reader, 4096)
        except OSError:
            pass
        seconds = time.monotonic() - started
        run.terminate()
    os.close(reader)
    return seconds


def measure() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        bugs = Path(shutil.copytree(ROOT / "configs/bugs", Path(folder) / "bugs"))
        seconds_to_suspects(bugs / f"{BUGS[0]}.yaml")
        configs = {f"bugs/{name}": bugs / f"{name}.yaml" for name in BUGS}
        for what, fault in FAULTS.items():
            own = Path(tempfile.mkdtemp(dir=folder))
            plant(own, *fault)
            configs[f"flash.hip with {what}"] = own / "flash.yaml"
        return [
            (f"{name}: edited to suspects", f"{seconds_to_suspects(config):.1f} s")
            for name, config in configs.items()
        ]
