"""Suspects and repairs in the Source view."""

import pytest

pytestmark = pytest.mark.emu


def test_a_repair_is_shown_applied_and_undone(folder, live):
    header = folder / "factor.h"
    (folder / "own.h").write_text("#define FACTOR 3\n")
    (folder / "own.h").chmod(0o640)
    header.unlink()
    header.symlink_to("own.h")
    screen = live()
    screen.type("y")
    screen.see(r"- #define FACTOR 3.*\n.*\+ #define FACTOR 2.*\n.*This passed \d+ cases")
    screen.see(r"1st +1 +#define FACTOR 3")
    assert header.read_text() == "#define FACTOR 3\n"

    screen.type("a")
    screen.settle("PASS")
    screen.see("Applied to factor.h:1")
    assert header.read_text() == "#define FACTOR 2\n"
    assert header.is_symlink() and header.stat().st_mode & 0o777 == 0o640

    header.write_text("#define FACTOR 2 // mine\n")
    screen.type("u")
    screen.see("changed since the repair was applied")
    assert header.read_text() == "#define FACTOR 2 // mine\n"

    header.write_text("#define FACTOR 2\n")
    screen.type("u")
    screen.settle("FAIL")
    assert header.read_text() == "#define FACTOR 3\n"


def test_the_search_follows_the_verdict_and_can_be_cancelled(folder, live):
    """The kernel hangs on any smaller case, so the search cannot end first."""
    source = folder / "scale.hip"
    source.write_text(
        source.read_text().replace("while (spins)", "for (spins = cols < 41; spins;)")
    )
    screen = live("cols=41")
    screen.type("y")
    screen.see("Suspects: shrinking")
    screen.settle("FAIL")
    screen.press("C-c")
    screen.see("Cancelled. Press y to start again")
    screen.type("a")
    screen.see("There is no repair")
    screen.type("y")
    screen.see("Suspects: ")

    screen.press("Escape")
    screen.see("Y stops seeking suspects")
    screen.type("Yr")
    screen.see("Y starts seeking suspects")
    screen.settle("FAIL")
    assert "Y starts" in screen.text()
    screen.type("Y")
    screen.see("Y stops seeking suspects")
