"""Saved results, bundles and pages in the explorer."""

import pytest
from support import hiplens, write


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
