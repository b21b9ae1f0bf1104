"""Saved results, bundles and pages in the explorer."""

from pathlib import Path

import pytest
from support import HIPLENS, hiplens, write


@pytest.mark.emu
def test_saved_results_reopen_on_their_device_after_a_move(explore, folder):
    write(folder / "old/wide.yaml", "extends: ../scale.yaml\nparams: {cols: 41}\n")
    saved = hiplens("run", "old", "--json", "--device", "emu:gfx1100", status=1, cwd=folder).stdout
    write(folder / "old/night.jsonl", saved)
    (folder / "old").rename(folder / "new")
    screen = explore("new/night.jsonl")
    screen.see(r"\A.*wide.*emu:gfx1100.*FAIL")
    screen.type("r")
    screen.settle("emu:gfx1100.*FAIL")


@pytest.mark.emu
def test_the_device_follows_the_selected_config(explore, folder):
    write(folder / "a.yaml", "extends: scale.yaml\ndevice: emu:gfx1100\n")
    write(folder / "b.yaml", "extends: scale.yaml\ndevice: emu:gfx942\n")
    screen = explore("a.yaml", "b.yaml", HIPLENS_DEVICE="")
    screen.see(r"\A.*a\.yaml.*emu:gfx1100")
    screen.type("j")
    screen.see(r"\A.*b\.yaml.*emu:gfx942")


def test_a_result_is_saved_as_a_page_and_as_a_bundle_whose_edits_are_kept(live, terminal, folder):
    screen = live("cols=41")
    for name in ("bug.html", "bug.tar"):
        screen.type("W")
        screen.see("NAME.html saves the result as a page")
        screen.enter(name)
        screen.see(f"Saved the result as {name}")
    assert "8 of 328 wrong" in (folder / "bug.html").read_text()
    for name in ("scale.yaml", "scale.hip", "factor.h"):
        (folder / name).unlink()

    screen = terminal("sh", "-c", '"$0" bug.tar; read line; "$0" bug.tar', HIPLENS, size=(240, 30))
    screen.see(r"\A.*FAIL  8 of 328")
    screen.type("w")
    screen.see(r"Saved scale\.yaml \(unpacked\)")
    screen.type("q")
    kept = screen.see(r"Your edits to scale\.yaml are not in the bundle.* hiplens (\S+)")[1]
    assert "cols:   41" in next(Path(kept).parent.rglob("scale.yaml")).read_text()
    assert kept.startswith(str(folder / ".state"))
    screen.enter("")
    screen.see(r"(?s)\A.*FAIL  8 of 328.*Your edits to scale\.yaml")
