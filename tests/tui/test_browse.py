"""The tree: finding, running and reopening configs."""

import re

from support import hiplens, write
from tmux import descendants


def test_browsing_runs_nothing_and_a_broken_config_shows_why(explore, folder):
    write(folder / "broken.yaml", "parms: {}\n")
    screen = explore(".")
    screen.see(r"broken\.yaml:1:1: unknown key 'parms'")
    screen.press("j")
    screen.see(r"cols +40")
    assert descendants(screen.pid) == []
    screen.press("Enter")
    screen.settle("PASS")


def test_search_reads_operations_and_descriptors(explore):
    screen = explore("--no-timing")
    screen.see("activation")
    screen.enter("/conv resnet depthwise=none")
    screen.see("resnet50")
    screen.see_no("activation")
    screen.press("Escape")
    screen.see("mobilenet")


def test_a_sweep_runs_whole_and_its_failures_are_reached(explore, folder):
    write(folder / "all.yaml", "extends: scale.yaml\nsweep: {cols: [39, 40, 41]}\n")
    screen = explore("all.yaml")
    screen.press("R")
    screen.see("Ran 3 cases: 1 did not pass")
    screen.see(r"all\.yaml +1/3 FAIL")
    screen.press("F")
    screen.see(r"\A.*cols=41.*FAIL")


def test_a_save_puts_in_doubt_the_verdicts_that_read_the_file(explore, folder):
    write(folder / "other/own.hip", (folder / "scale.hip").read_text())
    write(folder / "other/factor.h", "#define FACTOR 2\n")
    config = (folder / "scale.yaml").read_text()
    write(folder / "own.yaml", config.replace("scale.hip", "other/own.hip"))
    write(folder / "all.yaml", "extends: scale.yaml\nsweep: {cols: [40, 41]}\n")
    screen = explore(".")
    screen.enter("/yaml")
    screen.press("R")
    screen.see("Ran 4 cases: 1 did not pass")
    assert not re.search(r"(ok|FAIL)\?", screen.text())

    write(folder / "other/factor.h", "#define FACTOR 3\n")
    screen.see(r"own\.yaml +ok\?")
    screen.see(r"scale\.yaml +ok(?!\?)")
    screen.see(r"all\.yaml +1/2 FAIL(?!\?)")

    source = folder / "scale.hip"
    source.write_text(source.read_text().replace("column != 40", "true"))
    screen.see(r"scale\.yaml +ok\?")
    screen.see(r"\A.*cols=40.*PASS.* stale$")
    screen.press("R")
    screen.see(r"own\.yaml +FAIL(?!\?)")
    screen.see(r"scale\.yaml +ok(?!\?)")

    write(folder / "own.yaml", "extends: scale.yaml\n")
    screen.see(r"own\.yaml +FAIL\?")


def test_an_edit_whose_run_is_cancelled_leaves_its_verdict_in_doubt(live):
    screen = live()
    screen.see(r"scale\.yaml +ok(?!\?)")
    screen.type("\tjjj+")
    screen.see("running")
    screen.press("C-c")
    screen.see(r"scale\.yaml\* +ok\?")


def test_saved_results_open_on_their_failure_and_rerun(explore, folder):
    write(folder / "all.yaml", "extends: scale.yaml\nsweep: {cols: [40, 41]}\n")
    saved = hiplens("run", "all.yaml", "--json", "--set", "rows=3", status=1, cwd=folder).stdout
    screen = explore(write(folder / "night.jsonl", saved))
    screen.see("Of 2 saved results, 1 did not pass")
    screen.see(r"\A.*cols=41.*FAIL  3 of 123")
    source = folder / "scale.hip"
    source.write_text(source.read_text().replace("column != 40", "true"))
    screen.press("E")
    screen.see(r"\A.*cols=41.*PASS")


def test_a_source_file_is_drafted_and_opened(explore, folder):
    source = "__global__ void add(const float *a, const float *b, float *c, int n) {}\n"
    screen = explore(write(folder / "add.hip", source))
    screen.see(r"\A hiplens  add\.yaml")
    assert "entry: add" in (folder / "add.yaml").read_text()


def test_each_kernel_is_listed_with_its_verdict(explore):
    screen = explore("conv", size=(160, 48))
    screen.type("9R")
    screen.see(r"direct +ok")
    screen.see("gemm=wmma")
