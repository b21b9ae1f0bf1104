"""Tweaking, rerunning as files change, and saving."""

import os
import re
import sys

import pytest
import rocm
from support import HIPLENS, run_one, write
from tmux import descendants


def select(screen, field):
    screen.press("Tab", *["j"] * ["rows", "cols", "skipped", "spins"].index(field))


def test_steps_rerun_and_can_be_undone(live):
    screen = live()
    select(screen, "cols")
    for keys, top in [
        ("+", "FAIL  8 of 328"),
        (">", "FAIL  8 of 656"),
        ("uu", "PASS"),
        ("U", "FAIL  8 of 328"),
        ("=\x15rows * 8\r", "FAIL  8 of 512"),
    ]:
        screen.type(keys)
        screen.settle(top)


def test_a_held_key_shows_verdicts_and_skips_to_the_newest_value(live):
    screen = live("rows=20000", "cols=41")
    select(screen, "cols")
    workers = descendants(screen.pid)
    cols, shown = 41, set()

    def hold():
        nonlocal cols
        cols += 2
        top = screen.tmux("send-keys", "++", ";", "capture-pane", "-p")
        shown.update(re.findall(r"FAIL  20,000 of (\S+)", top))
        return len(shown) > 3

    screen.until(hold)
    screen.settle(f"FAIL  20,000 of {20000 * cols:,}")
    assert workers[0] in descendants(screen.pid)
    screen.type("8")
    runs = int(screen.see(rf"│ +(\d+) [^│]*cols \d+ . {cols}")[1])
    assert 3 < runs < cols - 41


@pytest.mark.emu
@rocm.needs_rocm
def test_the_explorer_runs_on_the_hip_device(terminal):
    inner = [HIPLENS, "scale.yaml", "--device", "hip", "--no-timing"]
    screen = terminal(HIPLENS, "exec", *inner, **rocm.EXPLORER_SETTINGS)
    screen.see("hiplens")
    screen.type("r")
    screen.settle("hip:0 .*PASS")
    select(screen, "cols")
    screen.type("+")
    screen.settle("hip:0 .*FAIL  8 of 328")


def test_an_invalid_edit_says_why_and_changes_nothing(live):
    screen = live()
    select(screen, "cols")
    screen.enter("=\x15rowz")
    screen.see("did you mean 'rows'")
    screen.press("Escape")
    screen.see(r"cols +40")
    screen.settle(r"scale\.yaml .*PASS")


def test_a_generator_is_previewed_as_it_is_typed(explore):
    screen = explore(size=(120, 40))
    x, y = screen.locate("generator  uniform")
    screen.mouse(x, y)
    screen.type("=\x15constant 7.5")
    screen.see(r"7\.5 +7\.5")
    screen.type("\x15expr 100 + i1 * 3")
    screen.see("100 103 106 109")
    screen.type("\x15val\t")
    screen.see("3 1 4 3 1 4")
    screen.type("\r+")
    screen.see(r"generator \*expr flat % 7")


@pytest.mark.gpu
def test_a_saved_header_is_seen_after_precompiled_ones(live, folder):
    source = folder / "scale.hip"
    text = source.read_text().replace('#include "factor.h"', "#include <hip/hip_fp16.h>", 1)
    source.write_text(text.replace("__global__", '#include "factor.h"\n__global__', 1))
    screen = live()
    for factor, verdict in [("3", "FAIL"), ("2.0", "PASS"), ("4", "FAIL"), ("2.f", "PASS")]:
        write(folder / "factor.h", f"#define FACTOR {factor}\n")
        screen.settle(verdict)


def test_saving_any_file_reruns_and_history_restores(live, folder):
    screen = live()
    os.replace(write(folder / "factor.new", "#define FACTOR 3\n"), folder / "factor.h")
    screen.settle("FAIL  320 of 320")
    screen.see("3 Findings")
    write(folder / "factor.h", "#define FACTOR oops\n")
    screen.see("identifier .oops.")
    write(folder / "factor.h", "#define FACTOR 2\n")
    screen.settle("PASS")
    config = folder / "scale.yaml"
    config.write_text(config.read_text().replace("rows: 8", "rows: 2"))
    screen.settle("PASS  80 correct")
    screen.enter(":cols=50")
    screen.settle("FAIL  2 of 100")
    screen.type("8")
    screen.see("cols 40 → 50")
    screen.see(r"factor\.h")
    x, y = screen.locate("saved scale.yaml")
    screen.mouse(x, y)
    screen.press("Enter")
    screen.settle("PASS")


def test_history_goes_back_past_a_save(live, folder):
    screen = live()
    screen.enter(":cols=41")
    screen.settle("FAIL")
    screen.type("w")
    screen.type("8")
    screen.see(r"saved scale\.yaml")
    screen.type("G")
    screen.press("Enter")
    screen.settle(r"scale\.yaml\* .*PASS  320")


def test_a_config_that_was_edited_while_another_was_selected_is_read_again(explore, folder):
    write(folder / "other.yaml", "extends: scale.yaml\nparams: {rows: 1}")
    screen = explore("other.yaml", "scale.yaml")
    screen.type("r")
    screen.settle("PASS  40 correct")
    screen.type("jr")
    screen.settle("PASS  320 correct")
    write(folder / "other.yaml", "extends: scale.yaml\nparams: {rows: 1, cols: 41}")
    screen.type("kr")
    screen.settle("FAIL  1 of 41")


def test_a_file_may_lose_cases_while_its_folder_is_selected(explore, folder):
    write(folder / "all/a.yaml", "extends: ../scale.yaml\nsweep: {rows: [1, 2, 3, 4, 5, 6]}")
    write(folder / "all/b.yaml", "extends: ../scale.yaml")
    screen = explore("all")
    screen.see("rows=6")
    screen.mouse(*screen.locate("b.yaml"))
    screen.see(r"\A hiplens  all/b\.yaml")
    write(folder / "all/a.yaml", "extends: ../scale.yaml\nsweep: {rows: [1, 2]}")
    screen.type("R")
    screen.see("Ran 3 cases")
    screen.see_no("rows=6")


def test_a_folder_of_sources_may_be_replaced(live, folder):
    (folder / "factor.h").unlink()
    write(folder / "made/factor.h", "#define FACTOR 2\n")
    screen = live("kernel.include=[made]", "reference.include=[made]")
    (folder / "made").rename(folder / "old")
    screen.see("there is no folder")
    write(folder / "made/factor.h", "#define FACTOR 3\n")
    screen.settle("FAIL  320 of 320")


def test_running_again_asks_a_command_again(explore, folder):
    script = "import sys, numpy as np\nx = np.load(sys.argv[1] + '/x.npy')\n"
    write(folder / "ref.py", script + "np.save(sys.argv[1] + '/y', x * np.loadtxt('factor.txt'))")
    write(folder / "factor.txt", "2")
    reference = f"reference: {{command: [{sys.executable}, ref.py]}}"
    screen = explore(write(folder / "other.yaml", f"extends: scale.yaml\n{reference}"))
    screen.type("r")
    screen.settle("PASS")
    write(folder / "factor.txt", "3")
    screen.type("r")
    screen.settle("FAIL")


def test_a_newer_edit_cancels_a_kernel_that_hangs(live):
    screen = live()
    screen.enter(":spins=1")
    screen.see_no(r"\A.* live$")
    screen.type("2")
    screen.see("─ Values")
    screen.enter(":spins=0")
    screen.settle("PASS")
    screen.enter(":spins=1")
    screen.see_no(r"\A.* live$")
    screen.press("C-c")
    screen.see("[Cc]ancelled")


@pytest.mark.emu
def test_the_target_is_switched_and_times_are_not_compared_across_it(live, folder):
    slow = "[] { for (volatile int i = 0; i < 500 * (warpSize == 32); i++); return 2; }()"
    write(folder / "factor.h", f"#define FACTOR {slow}\n")
    screen = live()
    screen.type("d")
    screen.mouse(*screen.locate("emu:gfx1100"))
    screen.press("Enter")
    assert "▲" not in screen.settle(r"emu:gfx1100  PASS.* [um]s")[0]


@pytest.mark.emu
def test_the_engine_is_switched_and_named(live):
    screen = live()
    screen.type("D")
    screen.mouse(*screen.locate("runs the code object"))
    screen.press("Enter")
    screen.settle(r"emu:\w+ machine  PASS")


def test_saving_changes_only_the_value(explore, folder):
    before = (folder / "scale.yaml").read_text()
    screen = explore()
    screen.enter(":cols=33")
    screen.type("q")
    screen.see("Unsaved edits")
    screen.type("w")
    assert screen.status() == "0"
    assert (folder / "scale.yaml").read_text() == before.replace("cols:   40", "cols:   33")


def test_a_full_disk_costs_neither_the_file_nor_the_edit(terminal, folder):
    before = (folder / "scale.yaml").read_text()
    screen = terminal("sh", "-c", 'ulimit -f 0; trap "" XFSZ; exec "$0" scale.yaml', HIPLENS)
    screen.see("hiplens")
    screen.enter(":cols=33")
    screen.type("w")
    screen.see("not saved")
    screen.see(r"cols +\*33")
    assert (folder / "scale.yaml").read_text() == before
    assert len(list(folder.glob("scale.yaml*"))) == 1


def test_a_shipped_config_is_saved_as_a_new_file(explore, folder):
    screen = explore("matmul")
    screen.enter(":m=3")
    screen.type("w")
    screen.see("Save as")
    screen.enter("\x15mine.yaml")
    screen.see(r"\A hiplens  mine\.yaml ")
    assert run_one(folder / "mine.yaml")["params"]["m"] == 3


def test_the_command_is_copied(live):
    screen = live("x.generator=integers 1 3")
    screen.type("c")
    screen.see("clipboard")
    copied = screen.until(lambda: screen.ask("buffer_size") and screen.tmux("show-buffer"))
    assert copied.startswith("hiplens run scale.yaml --set 'x.generator=integers 1 3'")


def test_the_editor_opens_at_the_error(live, folder):
    editor = write(folder / "my editor", '#!/bin/sh\necho "$@" >opened\n')
    editor.chmod(0o755)
    screen = live(EDITOR="'./my editor'")
    write(folder / "factor.h", "//\n//\n#error here\n")
    screen.see(r"factor\.h:3")
    screen.type("e")
    screen.until(lambda: (folder / "opened").exists() and (folder / "opened").read_text())
    assert (folder / "opened").read_text().split() == ["+3", str(folder / "factor.h")]
