"""A worker that stalls or dies costs one answer. The explorer goes on, and keeps its edits."""

import os
import signal
from contextlib import suppress

import pytest
from support import FULL, HIPLENS
from tmux import descendants, is_alive

pytestmark = pytest.mark.emu

# The keys that start each kind of work, and what the screen shows until it ends.
WORK = {
    "run": ("r", r"\A.*[◐◓◑◒]"),
    "watch": ("6g/y[at] =\rv=at\r", r"\A.*[◐◓◑◒]"),
    "origin": ("1I", r"\A.*[◐◓◑◒]"),
    "profile": ("6a\x15gfx942\r", "Profiling"),
    "why": ("y", r"Suspects: .*\n.*Looking for"),
}


@pytest.mark.parametrize("first", range(2 if FULL else 1))
def test_work_ends_when_its_worker_stalls_or_dies(terminal, folder, first):
    """Stalled work is cancelled and killed by turns."""

    def signal_workers(number):
        for pid in descendants(explorer):
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def close_pane():
        screen.press("Escape")
        screen.see_no("Esc close")

    def start_workers():
        """One for runs, one for the profile and one for the suspects."""
        screen.type("r")
        screen.settle("FAIL  2 of 82")
        screen.type("6a\x15gfx90a\r")
        screen.see("Assembly for gfx90a: ")
        screen.type("my")
        screen.see(r"1st scale\.hip")
        screen.type("\x03r")
        screen.see("live search is off")
        screen.settle("FAIL")
        close_pane()

    script = 'stty -g >before; "$0" scale.yaml --no-timing; stty -g >after; echo over; read -r _'
    screen = terminal("sh", "-c", script, HIPLENS, HIPLENS_SUSPECTS="off")
    screen.see("hiplens")
    (explorer,) = descendants(screen.pid)
    screen.enter(":cols=41\r:rows=2")
    for turn, (keys, busy) in enumerate(WORK.values(), first):
        start_workers()
        signal_workers(signal.SIGSTOP)
        screen.type(keys)
        screen.see(busy)
        if turn % 2:
            screen.press("C-c")
        else:
            signal_workers(signal.SIGKILL)
        screen.see_no(busy)
        screen.press("C-c")
        signal_workers(signal.SIGCONT)
        if keys != "r":
            close_pane()

    start_workers()
    signal_workers(signal.SIGSTOP)
    workers = descendants(explorer)
    screen.type("yrqw")
    screen.see("over$")
    assert "cols:   41" in (folder / "scale.yaml").read_text()
    assert [screen.ask(f) for f in ("alternate_on", "cursor_flag", "mouse_any_flag")] == list("010")
    assert (folder / "before").read_text() == (folder / "after").read_text()
    screen.until(lambda: not any(map(is_alive, workers)))
