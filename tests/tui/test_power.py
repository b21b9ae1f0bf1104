"""A pass shows what it would have caught."""

from support import ROOT, hiplens, write

RMS = ROOT / "tests/cli/verdicts/rms.yaml"


def test_a_weak_pass_offers_a_stronger_test(explore):
    screen = explore(RMS, "--set=type=bf16", size=(160, 48))
    screen.type("r3")
    screen.see(r"\A.*PASS  12,000 correct  weak, 0\.2\d%")
    screen.see(r"x run it with shape=\[12, 16\]")
    screen.type("x")
    screen.see(r"\A.*PASS  192 correct  to 0\.\d+%")
    screen.see("and one dropped term")


def test_a_saved_pass_keeps_its_power(explore, folder):
    saved = hiplens("run", "scale.yaml", "--json", cwd=folder).stdout
    screen = explore(write(folder / "night.jsonl", saved), size=(160, 48))
    screen.see(r"\A.*PASS  \d+ correct  to \d")
    screen.see("This pass catches a relative error of")
