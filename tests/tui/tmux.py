"""Runs the explorer in a private tmux server, and reads its screen with the colours."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from support import until

T = TypeVar("T")

SETTINGS = """
set -g status off
set -g remain-on-exit on
set -g set-clipboard on
set -g default-shell /bin/sh
set -s escape-time 0
"""


@dataclass(frozen=True)
class Cell:
    """One character. A colour is its place in xterm's palette, or None for the default."""

    text: str = " "
    front: int | None = None
    back: int | None = None
    bold: bool = False
    dim: bool = False
    underline: bool = False
    reverse: bool = False

    def fills(self) -> set[int | None]:
        """The colours that cover half of it or more."""
        return {self.back, self.front} if self.text in "▀▄" else {self.back}


SWITCHES = {
    0: {"front": None, "back": None}
    | dict.fromkeys(("bold", "dim", "underline", "reverse"), False),
    1: {"bold": True},
    2: {"dim": True},
    4: {"underline": True},
    7: {"reverse": True},
    39: {"front": None},
    49: {"back": None},
    **{30 + colour: {"front": colour} for colour in range(8)},
    **{40 + colour: {"back": colour} for colour in range(8)},
    **{90 + colour: {"front": 8 + colour} for colour in range(8)},
    **{100 + colour: {"back": 8 + colour} for colour in range(8)},
}


def parse(capture: str) -> list[list[Cell]]:
    """The cells of `capture-pane -e`, whose attributes carry over from line to line."""
    rows: list[list[Cell]] = [[]]
    pen = Cell()
    for sequence, character in re.findall(r"\x1b\[([\d;:]*)m|(.)", capture, re.DOTALL):
        if character == "\n":
            rows.append([])
        elif character:
            rows[-1].append(replace(pen, text=character))
        codes = [] if character else [int(code or 0) for code in re.split("[;:]", sequence)]
        while codes:
            code = codes.pop(0)
            if code in (38, 48):
                pen = replace(pen, **{"front" if code == 38 else "back": codes[1]})
                del codes[:2]
            else:
                pen = replace(pen, **SWITCHES.get(code, {}))
    return rows[:-1]


def stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on; empty if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    except OSError:
        return []


def is_alive(pid: int) -> bool:
    return stat(pid)[:1] not in ([], ["Z"])


def descendants(pid: int) -> list[int]:
    children = [
        int(p) for p in os.listdir("/proc") if p.isdigit() and stat(int(p))[1:2] == [str(pid)]
    ]
    return [found for child in children for found in (child, *descendants(child))]


class Terminal:
    def __init__(
        self, command: list[str], folder: Path, size: tuple[int, int], **variables: str | None
    ) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="hiplens-tmux-"))
        (self.home / "settings").write_text(SETTINGS)
        unset = dict.fromkeys(("NO_COLOR", "COLORFGBG", "HIPLENS_THEME", "VISUAL", "ESCDELAY"))
        variables = unset | {"TERM": "screen-256color", "LC_ALL": "C.UTF-8"} | variables
        prefix = [
            word for name, value in variables.items() if value is None for word in ("-u", name)
        ]
        prefix += [f"{name}={value}" for name, value in variables.items() if value is not None]
        line = "exec " + shlex.join(["env", *prefix, *command])
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", folder, line)
        self.pid = int(self.ask("pane_pid"))

    def tmux(self, *arguments: object) -> str:
        command = [
            "tmux",
            "-u",
            "-S",
            self.home / "socket",
            "-f",
            self.home / "settings",
            *arguments,
        ]
        environment = {k: v for k, v in os.environ.items() if k != "TMUX"} | {"LC_ALL": "C.UTF-8"}
        done = subprocess.run(list(map(str, command)), capture_output=True, env=environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace")

    def close(self) -> None:
        if self.home.exists():
            self.tmux("kill-server")
            shutil.rmtree(self.home)

    def ask(self, variable: str) -> str:
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def press(self, *keys: str) -> None:
        """Keys by tmux's names. Escape is followed by a key that cannot start a sequence."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def enter(self, text: str) -> None:
        self.type(text + "\r")

    def mouse(self, x: int, y: int, button: int = 0) -> None:
        """A click, or with 64 and 65 the wheel, as a terminal of type screen reports it."""
        codes = [button, 3] if button == 0 else [button]
        self.type("".join(f"\x1b[M{chr(32 + code)}{chr(33 + x)}{chr(33 + y)}" for code in codes))

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def cells(self) -> list[list[Cell]]:
        return parse(self.tmux("capture-pane", "-p", "-e", "-N"))

    def until(self, condition: Callable[[], T]) -> T:
        return until(condition, self.text)

    def see(self, pattern: str) -> re.Match[str]:
        """Waits for a regular expression to match the screen."""
        found = until(
            lambda: re.search(pattern, self.text(), re.MULTILINE),
            lambda: f"for {pattern}\n{self.text()}",
        )
        assert found
        return found

    def see_no(self, pattern: str) -> None:
        self.until(lambda: not re.search(pattern, self.text(), re.MULTILINE))

    def settle(self, pattern: str) -> re.Match[str]:
        """Waits for the top line to match, with nothing running."""
        return self.see(rf"\A.*{pattern}.* (?:live|tracing)$")

    def locate(self, text: str) -> tuple[int, int]:
        found = self.see(re.escape(text))
        before = found.string[: found.start()]
        return len(before.rpartition("\n")[2]), before.count("\n")

    def status(self) -> str:
        """Waits for the command to end. tmux may miss that, and leave its status in the zombie."""
        self.until(lambda: not is_alive(self.pid))
        return "".join(stat(self.pid)[-1:]) or self.until(lambda: self.ask("pane_dead_status"))
