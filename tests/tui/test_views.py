"""What the views show of a result, colours included."""

import pytest
from support import write


def map_cells(screen):
    """The characters between the map's ruler and its legend."""
    rows = screen.cells()
    _, legend = screen.locate("unwritten ")
    return [row[32:-1] for row in rows[5:legend]]


def test_one_wrong_element_in_16_million_is_seen_zoomed_out(live):
    screen = live("rows=4096", "cols=4096", f"skipped={3000 * 4096 + 1000}")
    screen.see(r"y\[3000, 1000\]  got unwritten")
    screen.see_no("sampled")
    screen.enter("@0, 0")
    screen.see(r"y\[0, 0\]")
    x, y = screen.locate(" unwritten ")
    (colour,) = {cell.back for cell in screen.cells()[y][x - 2 : x + 10]} - {None}
    lit = [row for row, cells in enumerate(map_cells(screen)) for c in cells if colour in c.fills()]
    assert 1 <= len(lit) <= 4 and lit[0] > len(map_cells(screen)) / 2
    screen.type("n" + "z" * 12)
    screen.see(r"y\[3000, 1000\]")
    screen.see("cell 1 x 1")


@pytest.mark.parametrize(
    ("variables", "coloured", "plain"),
    [
        ({"NO_COLOR": "1"}, False, False),
        ({"TERM": "xterm"}, True, False),
        ({"TERM": "vt100", "LC_ALL": "C"}, False, True),
    ],
)
def test_the_map_reads_without_colours_or_unicode(live, variables, coloured, plain):
    screen = live("cols=48", size=(80, 24), **variables)
    screen.see(r"\.{20}U+\.{3}")
    used = {colour for row in screen.cells() for c in row for colour in (c.front, c.back)} - {None}
    assert bool(used) == coloured and all(colour < 8 for colour in used)
    assert screen.text().isascii() == plain


def test_verdicts_differ_in_colour_and_a_light_background_has_its_own(live):
    def verdict(screen, word):
        x, y = screen.locate(word)
        return screen.cells()[y][x].back, screen.cells()[y][x].front

    def inks(screen):
        return {cell.front for row in screen.cells() for cell in row}

    dark, light = live(HIPLENS_THEME="dark"), live(HIPLENS_THEME="light")
    assert inks(dark) != inks(light)
    assert verdict(dark, "PASS") != verdict(live("cols=41"), "FAIL")


def test_values_as_numbers_ulps_and_bits(live, folder):
    write(folder / "factor.h", "#define FACTOR 2.5f\n")
    screen = live("x.generator=ones")
    screen.type("2")
    screen.see(r"got +2\.5 .*\n.*want +2 .*\n.*diff +\+?0\.5 ")
    screen.see("0 low, 320 high")
    screen.type("m")
    screen.see(r"ulps +2\.1e\+06")
    screen.type("m")
    screen.see("40200000")


def test_slices_and_axes_of_any_rank(explore):
    screen = explore("binary", "--set=shape=[3,5,7]")
    screen.type("r")
    screen.settle("PASS")
    screen.enter("@2, 4, 6")
    screen.see(r"\[2, 4, 6\]")
    screen.type("p[")
    screen.see(r"\[1, 4, 6\]")


def test_a_finding_runs_its_experiment(live):
    screen = live("cols=41")
    screen.type("3")
    screen.see(r"unwritten  y\[0, 40\]")
    screen.see("run it with cols=40")
    screen.type("x")
    screen.settle("PASS")
    screen.type("4")
    screen.see(r"(median|CPU time) +[\d.]+ [num]s")


@pytest.mark.emu
def test_the_trace_names_the_writer_and_what_it_read(live):
    screen = live("cols=100", "skipped=1")
    screen.type("t")
    screen.enter("@3, 70")
    screen.see(r"written by thread 6 of block \(1, 3\), wave 0, lane 6")
    screen.see(r"scale\.hip:10")
    screen.type("i")
    screen.see(r"x\[3, 70\]")


@pytest.mark.emu
def test_a_race_opens_the_source_at_its_line(explore):
    screen = explore("bugs/missing-barrier", "--trace", size=(120, 40))
    screen.type("r3")
    line = screen.see(r"race +\S+\.hip:(\d+)")[1]
    screen.press("Enter")
    screen.see(rf"barrier\.hip:{line} .*file 1")


def test_the_shapes_grid_fills_and_opens_a_cell(live):
    screen = live()
    screen.enter("5X\x15cols = 39..42")
    screen.enter("Y\x15rows = 1, 2")
    screen.type("R")
    screen.see(r"2 +ok +ok +X +X")
    x, y = screen.locate("X   X")
    screen.mouse(x, y)
    screen.press("Enter")
    screen.settle("FAIL  1 of 41")


def test_audit_then_shrink_then_save(live, folder):
    screen = live()
    screen.type("A")
    screen.see("FAIL +final result")
    screen.see("Found a failure")
    screen.see("FAIL +sizes: cols = 41")
    screen.press("Enter")
    screen.settle("FAIL")
    screen.type("s")
    screen.see("nearest case that passes has cols = 40")
    screen.enter("w\x15small.yaml")
    screen.until((folder / "small.yaml").exists)
    assert "cols: 41" in (folder / "small.yaml").read_text()


@pytest.mark.emu
def test_an_audit_marks_a_warning_and_scrolls_its_summary(live, folder):
    source = folder / "scale.hip"
    source.write_text(source.read_text().replace("FACTOR * x[at]", "FACTOR * fabsf(x[at])"))
    screen = live(
        "skipped=1000000", "params.rows.size=false", "params.cols.size=false", size=(80, 24)
    )
    screen.type("A")
    screen.see("ok +final result")
    screen.see("warn +inputs: x negative")
    screen.see("No failure")
    screen.type("l" * 20)
    screen.see("waves")
    screen.see_no("No failure")


@pytest.mark.emu
def test_tuning_on_the_emulator_names_no_fastest(explore, folder):
    write(folder / "t.yaml", "extends: scale.yaml\nsweep: {rows: [1, 2]}\n")
    screen = explore("t.yaml", "--device", "emu")
    screen.type("T")
    screen.see(r"tuning t\.yaml +\S?\n.*CPU times")
    screen.see_no("fastest")


def test_tuning_ranks_only_what_passes(explore, folder):
    write(folder / "t.yaml", "extends: scale.yaml\nsweep: {kernel.block: [[64], [32]]}\n")
    screen = explore("t.yaml", size=(120, 30))
    screen.type("T")
    screen.see(r"1 .*block=64")
    screen.see(r"FAIL.*block=32")


def test_escapes_in_names_and_output_do_not_reach_the_terminal(explore, folder):
    source = folder / "scale.hip"
    noisy = r'if (!at) printf("\033]2;taken\007\033[2Jhello\n"); while (spins)'
    source.write_text(source.read_text().replace("while (spins)", noisy))
    config = write(
        folder / "\x1b]2;taken\x07.yaml", 'extends: scale.yaml\nname: "\\e]2;taken\\a"\n'
    )
    screen = explore(config)
    screen.type("r7")
    screen.settle("PASS")
    screen.see("taken.*hello")
    assert "taken" not in screen.ask("pane_title")


def test_a_workspace_is_shown_by_its_axes_with_unwritten_elements(folder, explore):
    write(
        folder / "scratch.yaml",
        """
        extends: scale.yaml
        params: {cols: 48}
        outputs: {y: {axes: [token, channel]}}
        kernel:
          source: scale.hip
          entry: scale
          block: [64]
          grid: [1, rows]
          workspace: {first: {type: f32, shape: [rows, cols], axes: [token, channel]}}
          steps:
            - args: [x, y, cols, skipped, spins]
            - args: [x, first, cols, skipped, spins]
        """,
    )
    screen = explore("scratch.yaml", size=(80, 24), NO_COLOR="1")
    screen.type("r")
    screen.settle("FAIL +8 of 384 wrong")
    screen.see(r"channel 40\.")
    screen.enter("@first[2, 40]")
    screen.see(r"first 8 x 48 f32 +not checked")
    screen.see(r"first\[token down, channel across\]")
    screen.see(r"first\[2, 40\]  is unwritten")
    screen.see(r"[-.:=+*#%@]{20}U+[-.:=+*#%@]{3}")
    screen.type("2")
    screen.see(r"\d +unwritten +\d")
    screen.enter("@y[0, 40]")
    screen.type("mmm")
    screen.see(r"channel  0 .* 8 at 40")
