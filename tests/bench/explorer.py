"""Key to repaint on a 4096 x 4096 result, and the first screen on 5,000 configs."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path

from clock import Rows
from support import HIPLENS, sets


class Screen:
    """The explorer on a terminal of 200 x 60 that only counts bytes, so that tmux is not timed."""

    def __init__(self, *arguments: object) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 60, 200, 0, 0))
        variables = os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        self.started = time.perf_counter()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        self.process = subprocess.Popen([HIPLENS, *map(str, arguments)], env=variables, **streams)
        os.close(slave)

    def until(self, text: bytes) -> float:
        seen = b""
        while text not in seen:
            seen = seen[-100:] + os.read(self.master, 1 << 16)
        return time.perf_counter()

    def last_byte(self, silence: float) -> float | None:
        last = None
        while select.select([self.master], [], [], silence)[0]:
            os.read(self.master, 1 << 16)
            last = time.perf_counter()
        return last

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.master)


def repaints() -> list[float]:
    screen = Screen("activation", "--device", "emu", *sets(shape=[4096, 4096], fn="tanh"))
    screen.until(b"quit")
    os.write(screen.master, b"\r\t\t")
    screen.until(b"PASS")
    screen.last_byte(2)
    times = []
    for key in "zLJzLzLzLzLzLzLZHZHZHZHZHZHZ".replace("J", "\x06") * 2 + "m" + "zLzLzLZHZHZH" * 2:
        start = time.perf_counter()
        os.write(screen.master, key.encode())
        if end := screen.last_byte(0.3 if key == "m" else 0.05):
            times += [end - start] * (key != "m")
    screen.close()
    return times


def first_screen(folder: Path) -> float:
    screen = Screen(folder)
    shown = screen.until(b"quit")
    screen.close()
    return shown - screen.started


def measure() -> Rows:
    times = repaints()
    with tempfile.TemporaryDirectory() as name:
        for number in range(5000):
            path = Path(name, f"group{number // 100}", f"case{number}.yaml")
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"extends: matmul\nparams: {{m: {number + 1}}}\n")
        opening = statistics.median(first_screen(Path(name)) for _ in range(5))
    spread = f"median {statistics.median(times) * 1e3:.1f} ms, worst {max(times) * 1e3:.1f} ms"
    return [
        (f"key to repaint, {len(times)} pans and zooms", spread),
        ("first screen on 5,000 configs", f"{opening * 1e3:.0f} ms"),
    ]
