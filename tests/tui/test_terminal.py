"""How the explorer lives in a terminal: sizes, signals, idleness, and a long day's use."""

import os
import random
import re
import signal
import time
from pathlib import Path

import pytest
from support import FULL, HIPLENS, ROOT, until, write
from tmux import descendants, is_alive, stat


@pytest.mark.parametrize("ending", ["q", signal.SIGTERM, signal.SIGINT, signal.SIGABRT])
def test_the_terminal_is_restored_on_every_exit(terminal, folder, ending):
    script = 'stty -g >before; "$0" scale.yaml; stty -g >after; echo over; read -r _'
    screen = terminal("sh", "-c", script, HIPLENS)
    screen.see("hiplens")
    screen.type("r")
    screen.settle("PASS")
    processes = descendants(screen.pid)
    if ending == "q":
        screen.type("q")
    else:
        os.kill(processes[0], ending)
    screen.see("over$")
    assert [screen.ask(f) for f in ("alternate_on", "cursor_flag", "mouse_any_flag")] == list("010")
    assert (folder / "before").read_text() == (folder / "after").read_text()
    screen.until(lambda: not any(map(is_alive, processes)))


def test_a_hang_up_leaves_no_process_and_keeps_the_edits(live, explore, folder):
    (folder / "tmp").mkdir()
    screen = live(TMPDIR=str(folder / "tmp"))
    screen.enter(":spins=1")
    screen.see_no(r"\A.* live$")
    processes = [screen.pid, *descendants(screen.pid)]
    screen.close()
    until(lambda: not any(map(is_alive, processes)))
    assert list((folder / "tmp").iterdir()) == []
    (kept,) = (folder / ".state").glob("**/*.yaml")
    assert "spins: 1" in kept.read_text()
    explore().see("unsaved edits are in")


def test_edits_to_a_config_that_is_broken_just_now_are_kept_too(live, folder):
    screen = live("rows=3")
    screen.enter(":cols=33")
    screen.settle("PASS  99 correct")
    write(folder / "scale.yaml", "params: [")
    screen.see("ERROR")
    os.kill(int(screen.ask("pane_pid")), signal.SIGTERM)
    screen.until(lambda: (folder / ".state/hiplens/.new").exists())
    (kept,) = (folder / ".state").glob("**/*.txt")
    assert "--set cols=33" in kept.read_text()


def test_suspending_and_resuming(terminal):
    screen = terminal("bash", "--norc", "-i")
    screen.enter(f"{HIPLENS} scale.yaml")
    screen.see("q quit")
    screen.press("C-z")
    screen.see("Stopped")
    screen.enter("fg")
    screen.see("q quit")
    screen.type("r")
    screen.settle("PASS")


def test_ctrl_c_while_an_editor_comes_or_goes_does_not_end_the_explorer(live, folder):
    screen = live(EDITOR="true")
    # So many that they are still arriving while the terminal changes hands.
    (folder / "keys").write_text(("e" + "\x03" * 5000) * 60 + "\x03?")
    screen.tmux("load-buffer", folder / "keys", ";", "paste-buffer")
    screen.until(lambda: screen.ask("pane_dead") == "1" or "─ Keys" in screen.text())
    assert screen.ask("pane_dead") == "0", screen.text()


def test_a_size_left_in_the_environment_is_not_believed(explore):
    screen = explore(size=(100, 30), COLUMNS="60", LINES="15")
    x, y = screen.locate("q quit")
    assert x > 90 and y == 29


def test_idle_takes_no_processor_time(live):
    screen = live()
    time.sleep(1)
    processes = [screen.pid, *descendants(screen.pid)]
    before = [stat(pid)[11:13] for pid in processes]
    time.sleep(1)
    assert [stat(pid)[11:13] for pid in processes] == before


def test_the_help_and_the_manual_have_the_same_keys(explore):
    page = (ROOT / "man/hiplens-explorer.7").read_text().replace("\\&", "")
    documented = set(re.findall(r"^\.It Ic (.*)\n(.*)", page, re.M))
    screen = explore(size=(52, 250))
    screen.type("?")
    screen.see("redraw the screen")
    assert set(re.findall(r"^│  (\S+(?: \S+)?)  +(.*?) *│$", screen.text(), re.M)) == documented


def test_the_manual_opens_from_inside(explore):
    screen = explore(MANPAGER="sh -c 'head -5; read -r _ </dev/tty'")
    screen.type("M")
    screen.see("hiplens-config")
    screen.press("Enter")
    screen.see(r"HIPLENS.*\(\d\)")


def test_random_keys_and_sizes(live, folder):
    # Left out are quitting, and doubling, which soon fills the memory.
    keys = [chr(code) for code in range(32, 127) if chr(code) not in "q>*"]
    keys += ["\r", "\t", "\x7f", "\x03", "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[6~"] * 4
    chance = random.Random(1)
    screen = live("cols=70", EDITOR="true", MANPAGER="true")
    for _ in range(100):
        screen.type("".join(chance.choices(keys, k=19)) + "\x03")
        screen.mouse(chance.randrange(70), chance.randrange(30), chance.choice([0, 64, 65]))
        screen.resize(chance.choice([1, 2, 9, 40, 80, 200]), chance.choice([1, 2, 7, 24, 60]))
        assert screen.ask("pane_dead") == "0", screen.text()
    screen.resize(100, 30)
    screen.press("C-c", "C-c", "?")
    screen.see("─ Keys")


# The keys that open each view and pane, and what it shows once it has its content.
PLACES = [
    ("1", "error / allowed"),
    ("2", "want"),
    ("3", "never written"),
    ("4", "occupancy"),
    ("5", "across"),
    ("6m", r"Assembly for \w+: "),
    ("6g/y[at] =\rp", "Profile of line"),
    ("6g/y[at] =\rv=at\r", "Watch: at"),
    ("1@0, 1\rI", "Origin of"),
    ("1@0, 1\rS", "Step: "),
    ("y", r"1st scale\.hip"),
    ("7", "Log"),
    ("8", "what changed"),
    ("9", "Kernels"),
    ("s", "final result"),
]


@pytest.mark.emu
@pytest.mark.parametrize("seed", range(4 if FULL else 1))
def test_random_keys_in_every_view_and_pane(live, seed):
    """These are the keys that act within a view, which the test above seldom stays in."""
    keys = [*"jkhlgGHLnN][}{.,)(mzZ0oOXYp!#Cfb@i", "\x1b[5~", "\x1b[6~", "\t", "\x1b[Z", "\r"]
    chance = random.Random(seed)
    screen = live("rows=2", "cols=70", EDITOR="true")
    for opening, content in PLACES:
        # The long run starts afresh in each place, and waits for its content.
        if FULL:
            screen.close()
            screen = live("rows=2", "cols=70", EDITOR="true")
        screen.type(opening)
        if FULL:
            screen.see(content)
        for _ in range(40 if FULL else 3):
            screen.type("".join(chance.choices(keys, k=20)))
            screen.mouse(chance.randrange(90), chance.randrange(30), chance.choice([0, 64, 65]))
            screen.resize(chance.choice([1, 9, 30, 64, 80, 200]), chance.choice([1, 4, 7, 24, 60]))
            assert screen.ask("pane_dead") == "0", screen.text()
        screen.resize(100, 30)
        screen.press("C-c", "C-c", "?")
        screen.see("─ Keys")
        screen.type("q")


def test_reruns_leave_memory_and_descriptors_flat(explore):
    def usage():
        processes = [screen.pid, *descendants(screen.pid)]
        pages = sum(int(stat(pid)[21]) for pid in processes)
        return pages * os.sysconf("SC_PAGE_SIZE"), sum(
            len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in processes
        )

    def rerun(times):
        for rows in range(times):
            screen.enter(f":rows={rows % 7 + 1}")
            screen.settle(f"FAIL  {rows % 7 + 1} of")
        return usage()

    screen = explore(
        "scale.yaml",
        "--set=cols=41",
        "--no-timing",
        ASAN_OPTIONS="quarantine_size_mb=0:malloc_context_size=0",
    )
    screen.type("r")
    # The history is full after 200.
    memory, descriptors = rerun(210)
    later_memory, later_descriptors = rerun(791 if FULL else 105)
    print(memory, later_memory, descriptors, later_descriptors)
    assert later_descriptors == descriptors
    assert later_memory - memory < 1 << 20


@pytest.mark.parametrize(
    "shell",
    [
        "bash --rcfile rc -i",
        "env ZDOTDIR=. zsh -d -i",
    ],
)
def test_completion_in_a_real_shell(terminal, folder, shell):
    scripts = ROOT / "src/cli/completion"
    write(folder / "rc", f". '{scripts}/hiplens.bash'\nPS1='ready '\n")
    write(folder / ".zshrc", f"fpath+='{scripts}'\nautoload compinit\ncompinit -u\nPS1='ready '\n")
    write(folder / "my case.yaml", "extends: matmul\n")
    screen = terminal(*shell.split(), PATH=f"{Path(HIPLENS).parent}:{os.environ['PATH']}")
    screen.see("^ready")
    screen.type("hiplens ru\tmy\t--se\tout_\tb\tmatmul/sm\t")
    screen.see(r"hiplens run my\\ case\.yaml --set out_type\\?=bf16 matmul/small")
