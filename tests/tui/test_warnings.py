"""What a trace that was not asked for shows in the explorer."""

import pytest


@pytest.mark.emu
def test_a_small_pass_gets_a_warning_that_opens_the_source(folder, explore):
    source = folder / "scale.hip"
    racy = "__shared__ int last; last = at; if (last < 0) return; while (spins)"
    source.write_text(source.read_text().replace("while (spins)", racy))
    screen = explore("scale.yaml", HIPLENS_AUTO_TRACE="1")
    screen.type("r3")
    screen.see(r"race \(warning\) +scale\.hip:7")
    screen.see("PASS")
    screen.press("Enter")
    screen.see(r"race \(warning\): Thread")
    screen.type("t")
    screen.see("FAIL")
