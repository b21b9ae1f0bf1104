"""The screen uses its room, and shows what the findings and the settings say."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from support import HIPLENS, hiplens, run_one, write

SIZES = [(80, 24), (120, 40), (160, 48)]


def compare(explore, folder, shape, wrong, **options):
    """An explorer on two stored tensors that differ at the index `wrong`."""
    want = np.random.default_rng(1).uniform(1, 2, shape).astype(np.float32)
    got = want.copy()
    got[wrong] = np.nan
    np.save(folder / "want.npy", want)
    np.save(folder / "got.npy", got)
    tensor = f"type: f32, shape: {list(shape)}, got: got.npy, expected: want.npy"
    screen = explore(write(folder / "t.yaml", f"outputs: {{t: {{{tensor}}}}}\n"), **options)
    screen.type("r")
    screen.settle("FAIL")
    return screen


def picture(screen):
    """The rows of the map's coloured cells, and the colours of its legend."""
    rows = screen.cells()
    _, legend = screen.locate("NaN or Inf")
    left = screen.text().splitlines()[legend].index("││") + 2
    top = screen.locate("error / allowed")[1] + 1
    cells = [[c for c in row[left:] if c.back is not None] for row in rows[top:legend]]
    return [row for row in cells if row], {c.back for c in rows[legend][left:]} - {None}


def resize(screen, size):
    screen.resize(*size)
    screen.until(lambda: screen.locate("q quit") == (size[0] - 7, size[1] - 1))


def test_the_map_fills_its_pane_and_its_legend_has_every_colour(explore, folder):
    screen = compare(explore, folder, (100, 33), np.s_[96:])
    for width, height in SIZES:
        resize(screen, (width, height))
        rows, legend = picture(screen)
        assert {colour for row in rows for c in row for colour in c.fills()} == legend
        assert len(legend) == 2
        lines = screen.text().splitlines()
        pane = [line.rpartition("│")[0].rpartition("│")[2] for line in lines if line[-1] in "│"]
        assert min(map(len, rows)) == len(pane[-1]) - len(" 99  ")
        assert sum(not line.strip() for line in pane) <= len(rows)
        assert screen.text().count("\n") - len(rows) <= 14


@pytest.mark.parametrize(
    ("shape", "wrong", "axes"),
    [
        ((40, 2000), np.s_[:, 1::2], None),
        ((1000, 40), np.s_[np.arange(1000) % 8 != 5], None),
        ((6, 20, 30), np.s_[4], r"down, \*, across"),
        ((3, 400, 5, 7), np.s_[:, ::4], r"\*, down, \*, across"),
        ((30, 20, 1, 1), np.s_[:, 19], r"down, across, \*, \*"),
    ],
)
def test_the_map_opens_so_that_the_finding_shows(explore, folder, shape, wrong, axes):
    screen = compare(explore, folder, shape, wrong, size=(80, 24))
    if axes:
        screen.see(rf"t\[{axes}\]")
    screen.see("exact .* NaN or Inf")
    if max(shape) > 100:
        screen.see("0 shows all")
        screen.type("0")
        screen.see_no("exact|shows all")


def test_no_name_or_shape_is_cut_in_the_case_pane(explore):
    screen = explore("attention", "--set=queries=100", size=(80, 60))
    screen.see(r"causal_alignment.*(\n.*)?top_left")
    screen.see(r"shape +\[2, 2, 100, 64\]")
    screen.see(r"strides.*\n?.*\[12800, ?6400, ?64, ?1\]")
    assert not [line for line in screen.text().splitlines() if "…" in line[:27]]


@pytest.mark.emu
def test_any_view_or_pane_can_take_the_whole_screen(live):
    def lines(pattern):
        return len(re.findall(pattern, screen.text(), re.M))

    screen = live(size=(80, 24))
    screen.type("2")
    screen.see("f whole screen")
    screen.until(lambda: lines(" got ") >= 5)
    screen.type("f")
    screen.see_no("Configs")
    screen.see("1 Map .* 9 Kernels")
    screen.type("\t")
    screen.see(r"^╭─ Configs ─{68}╮")
    screen.type("6m")
    screen.see("f only this")
    screen.type("f")
    screen.until(lambda: lines(r"^ +\d+ +:\d+ ") >= 16)
    screen.type("?")
    screen.see(r"Keys.*\n│ Assembly pane")
    screen.type(" " * 20 + "qf")
    screen.see("Configs(?s:.*)Assembly for")


def test_shapes_opens_on_the_tiled_sizes_and_enter_runs_one_cell(explore, live):
    screen = explore("attention")
    screen.type("5")
    screen.see(r"queries down  head_dim across(?s:.*)queries=37  head_dim=64")
    screen = live()
    screen.type("5l\r")
    screen.settle("FAIL  8 of 504")
    screen.type("5")
    screen.see("R all 380")


def test_undo_goes_past_a_save(live, folder):
    screen = live()
    for setting in ["cols=39", "rows=3", "x.generator=ones", "kernel.flags=[-DUNUSED]"]:
        screen.enter(f":{setting}")
    screen.type("uw")
    screen.see("Saved scale.yaml")
    saved = (folder / "scale.yaml").read_text()
    assert "generator: ones" in saved
    screen.type("u")
    screen.see(r"generator *\*uniform 1 2")
    screen.type("uu")
    screen.settle(r"scale.yaml\*.*PASS  320 correct")
    assert (folder / "scale.yaml").read_text() == saved
    screen.type("UUU")
    screen.settle(r"scale.yaml .*PASS  117 correct")

    screen.enter("W\x15new.yaml")
    screen.see("Saved as new.yaml")
    screen.type("uuw")
    screen.see("Saved new.yaml")
    assert run_one(folder / "new.yaml")["outputs"][0]["elements"] == 8 * 39


@pytest.mark.parametrize("name", ["factor.h", "scale.hip", "scale.yaml"])
def test_saved_verdicts_turn_stale(explore, folder, name):
    write(folder / "all.yaml", "extends: scale.yaml\n")
    saved = hiplens("run", "all.yaml", "--json", "--no-timing", cwd=folder).stdout
    results = write(folder / "night.jsonl", saved)
    screen = explore(results)
    screen.type("j")
    screen.see(r"all\.yaml +ok ")
    (folder / name).write_text((folder / name).read_text() + "\n")
    screen.see(r"all\.yaml +ok\?")
    explore(results).see(r"all\.yaml +ok\?")


def test_a_refused_file_watch_is_shown(terminal):
    """The limit is lowered in a user namespace of the test's own."""
    limit = ["unshare", "-r", "sh", "-c", 'echo 0 >/proc/sys/user/max_inotify_watches && "$@"', ""]
    if not shutil.which("unshare") or subprocess.run([*limit, "true"]).returncode:
        pytest.skip("needs a user namespace")
    screen = terminal(*limit, HIPLENS, "scale.yaml")
    screen.see(r"Saves will go unnoticed.*max_user_watches")
    screen.type("r")
    screen.see(r"\A.*PASS.* unwatched$")


def test_a_verdict_names_the_sizes_that_ran(explore, folder):
    write(folder / "all.yaml", "extends: scale.yaml\nsweep: {cols: [39, 41]}\n")
    screen = explore("all.yaml", "--case=all:cols=41", "--set=cols=7", "--set=rows=2")
    screen.type("r")
    screen.settle("cols=7 .*PASS  14 correct")
    screen.see(r"cols=7 +ok")
    assert "cols=41" not in screen.text()
