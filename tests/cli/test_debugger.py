"""Origins and stepping, held to what NumPy says of the same inputs."""

import json
import os
import re

import numpy as np
import pytest
from support import FULL, ROOT, hiplens, kinds, run_one, sets, write

pytestmark = pytest.mark.emu
TOUR = ROOT / "tests/cli/tour.yaml"
TARGETS = ["gfx942", *(["gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201"] if FULL else [])]
ON_MACHINE = ["--engine", "machine"]


def line_of(comment):
    lines = TOUR.with_suffix(".hip").read_text().splitlines()
    return 1 + [line.endswith(f"// {comment}") for line in lines].index(True)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    run_one(TOUR, "--device", "emu:gfx942", *ON_MACHINE, "--dump", folder)
    return {name: np.load(next(folder.rglob(f"{name}.npy"))) for name in ("x", "h", "bytes")}


def why(element, *arguments, target="gfx942", config=TOUR, **options):
    common = ["--device", f"emu:{target}", *ON_MACHINE, "--element", element]
    return hiplens("why", config, *common, *arguments, **options)


def origin(element, *arguments, **options):
    return json.loads(why(element, "--json", *arguments, **options).stdout)["origin"]


def used(found):
    return {(load["tensor"], flat) for load in found["inputs"] for flat in load["elements"]}


def rows(tree):
    yield tree
    for source in tree["sources"]:
        yield from rows(source)


def step(script, *arguments, **options):
    common = ["--device", "emu:gfx942", *ON_MACHINE, "--json", "--do", script]
    done = hiplens("step", TOUR, *common, *arguments, **options)
    return [json.loads(line) for line in done.stdout.splitlines()][1:]


@pytest.mark.parametrize("target", TARGETS)
def test_every_route_leads_to_its_inputs(inputs, target):
    x, h, t = inputs["x"].astype(float), inputs["h"].astype(float), 67
    u = 127 - t
    chosen = (t, x[t]) if x[t] > x[u] else (u, 3 * x[u])
    routes = {
        0: ("x", [t ^ 5], 2 * x[t ^ 5]),
        1: ("h", [t % 16 * 8 + t // 16], h[t % 16 * 8 + t // 16]),
        2: ("x", range(128), x.sum()),
        3: ("h", [2 * t + 1, 2 * u + 1], h[2 * t + 1] * h[2 * u + 1]),
        4: ("h", [2 * t, 2 * u], h[2 * t] * h[2 * u]),
        5: ("bytes", [t], inputs["bytes"][t] % 16),
        6: ("x", [chosen[0]], chosen[1]),
        7: ("x", [t * 8 % 80, t], x[t * 8 % 80] + x[t]),
        8: ("x", [t - 1], x[t - 1]),
        9: ("x", [t, u], x[t] / x[u] + np.sqrt(abs(x[t])) * np.exp(x[u])),
        14: ("x", range(60, 68), x[64:68] @ x[63:59:-1]),
    }
    if target in ("gfx942", "gfx950"):
        routes |= {15: ("x", [u], x[u]), 16: ("x", [t + 1], x[t + 1]), 17: ("x", [u], x[u])}
    if target.startswith("gfx9"):
        # Lane l has row or column l % 16 of a factor, and rows 4 (l / 16) on of the product.
        a = [4 * (2 + 16 * group) + k for group in range(4) for k in range(4)]
        b = [256 + 4 * (3 + 16 * group) + k for group in range(4) for k in range(4)]
        routes[13] = ("h", a + b, h[a] @ h[b])
    for row, (tensor, flats, exact) in routes.items():
        found = origin(f"out[{row}, {t}]", target=target)
        assert used(found) == {(tensor, flat) for flat in flats}, row
        assert found["shadow"]["whole"] and found["complete"], row
        assert found["shadow"]["value"] == pytest.approx(float(exact), rel=1e-12), row


def test_a_chain_has_its_lines_lanes_and_values(inputs):
    chain = list(rows(origin("out[1, 67]")["tree"]))
    assert [(row["what"], row["line"], row["wave"], row["lane"]) for row in chain] == [
        ("stored to out[1, 67]", line_of("turn"), 1, 3),
        ("converted to f32", line_of("turn"), 1, 3),
        ("read from tile[3][4]", line_of("turn"), 1, 3),
        ("written to tile[3][4]", line_of("fill"), 0, 28),
        ("loaded from h[28]", line_of("fill"), 0, 28),
    ]
    assert {row["value"] for row in chain} == {float(inputs["h"][28])}
    assert chain[0]["block"] == [1, 0, 0] and chain[0]["thread"] == [67, 0, 0]
    text = why("out[2, 0]").stdout
    assert f"tour.hip:{line_of('reduce')}" in text and "sum of 128 terms" in text
    assert "+ and 126 more" in text and "128 elements, x[0..127]" in text


def test_an_origin_crosses_atomics_blocks_and_launches():
    found = origin("total[0]")
    assert used(found) == {("x", t ^ 5) for t in range(6)} | {("total", 0)}
    assert found["complete"]
    assert {row["launch"] for row in rows(found["tree"]) if "launch" in row} == {1, 2}
    assert origin("out[18, 0]")["remarks"] == "No thread writes out[18, 0]."


def test_the_line_that_loses_a_value_is_named(inputs):
    invalid = origin("out[10, 5]")
    assert invalid["non_finite"]["line"] == line_of("invalid")
    assert f"infinity that made it begins at tour.hip:{line_of('overflow')}" in invalid["remarks"]
    x = float(inputs["x"][5])
    for row, loss, line, exact in (
        (10, "overflow", "overflow", 1 - 7 * np.exp(x * x + 100)),
        (11, "underflow", "underflow", x),
        (12, "rounding", "round", x),
    ):
        shadow = origin(f"out[{row}, 5]")["shadow"]
        assert (shadow["loss"], shadow["line"]) == (loss, line_of(line))
        assert shadow["value"] == pytest.approx(exact, rel=1e-5)
        assert shadow.get("cancellation", {}).get("line") == (
            row == 12 and line_of("cancel") or None
        )


def test_double_names_a_suspect_or_clears_precision(tmp_path):
    lossy = write(
        tmp_path / "lossy.hip",
        """
        #include <hip/hip_runtime.h>
        __global__ void copy(const float *x, float *y, float offset, float ripple)
        {
            const float shifted = x[threadIdx.x] + offset;
            y[threadIdx.x] = shifted - offset + ripple * __sinf(x[threadIdx.x] * 400);
        }
        __global__ void right(const double *x, double *y) { y[threadIdx.x] = x[threadIdx.x]; }
        """,
    )
    config = write(
        tmp_path / "lossy.yaml",
        f"""
        params: {{offset: 0.0, ripple: 0.0}}
        inputs: {{x: {{type: f32, shape: [64], generator: uniform 1 2}}}}
        outputs: {{y: {{type: f32, shape: [64]}}}}
        reference: {{source: {lossy}, entry: right, block: [64], grid: [1], args: [x, y]}}
        kernel:
          {{source: {lossy}, entry: copy, block: [64], grid: [1], args: [x, y, offset, ripple]}}
        """,
    )
    cancels = json.loads(why("y[5]", "--json", *sets(offset=4e3), config=config, status=1).stdout)
    assert [(each["line"], each["mechanism"]) for each in cancels["suspects"][:2]] == [
        (5, "shadow"),
        (4, "shadow"),
    ]
    assert "precision" in kinds(cancels) and cancels["origin"]["shadow"]["right"]
    # A term that changes with every input looks like rounding, until it is tried in double.
    ripples = run_one(config, "--device", "emu:gfx942", *ON_MACHINE, *sets(ripple=1e-4), status=1)
    assert "precision" not in kinds(ripples)
    assert "in double are as wrong" in ripples["findings"][0]["message"]


def test_a_product_keeps_its_line_unless_fusing_it_matters(tmp_path):
    source = write(
        tmp_path / "scale.hip",
        """
        #include <hip/hip_runtime.h>
        __global__ void scale(const float *x, float *y)
        {
            const float a = x[threadIdx.x], b = x[threadIdx.x + 64];
            float total = a + b;
            total *= b;
            total -= a;
            y[threadIdx.x] = total;
            const float product = a * b;
            y[threadIdx.x + 64] = (product + fmaf(-a, b, 0)) * 1e9f;
        }
        __global__ void right(const double *x, double *y)
        {
            const double a = x[threadIdx.x], b = x[threadIdx.x + 64];
            y[threadIdx.x] = (a + b) * b - a;
            y[threadIdx.x + 64] = 0;
        }
        """,
    )
    config = write(
        tmp_path / "scale.yaml",
        f"""
        inputs: {{x: {{type: f32, shape: [128], generator: uniform 1 2}}}}
        outputs: {{y: {{type: f32, shape: [128]}}}}
        reference: {{source: {source}, entry: right, block: [64], grid: [1], args: [x, y]}}
        kernel: {{source: {source}, entry: scale, block: [64], grid: [1], args: [x, y]}}
        """,
    )
    common = [config, "--device", "emu:gfx942", "--engine", "source"]

    def follow(element, *more):
        asked = ["--no-repair", "--element", element, "--json"]
        done = hiplens("why", *common, *more, *asked, status=None)
        return json.loads(done.stdout)["origin"]

    difference = follow("y[5]")["tree"]["sources"][0]
    product, taken = sorted(difference["sources"], key=lambda row: -row["line"])
    assert product["line"] == 6
    assert product["what"] in ("product of a sum and x[69]", "product of x[69] and a sum")
    assert taken["what"] == "loaded from x[5], subtracted"
    assert difference["value"] == pytest.approx(product["value"] - taken["value"])
    done = hiplens("step", *common, "--json", "--do", "to 5; line; line")
    assert [json.loads(line)["line"] for line in done.stdout.splitlines()][1:] == [5, 6, 7]
    fused = follow("y[5]", *ON_MACHINE)["tree"]
    assert [row["line"] for row in rows(fused) if row["what"].startswith("fused product")] == [7]
    # Unfused, this element is 0. Fused, it is the product's rounding error, magnified.
    assert "The run gave" not in follow("y[69]")["remarks"]


def test_an_operation_that_the_compiler_moves_has_its_own_line_or_none(tmp_path):
    """LLVM lifts the conversion above the branch, which drops its line, and then sinks it."""
    source = write(
        tmp_path / "narrow.hip",
        """
        #include <hip/hip_runtime.h>
        __global__ void narrow(const float *x, _Float16 *y, int n)
        {
            const float square = x[threadIdx.x] * x[threadIdx.x];
            if (threadIdx.x >= n) return;
            y[threadIdx.x] = (_Float16)square;
        }
        __global__ void right(const double *x, double *y) { y[threadIdx.x] = 1; }
        """,
    )
    config = write(
        tmp_path / "narrow.yaml",
        f"""
        inputs: {{x: {{type: f32, shape: [8], generator: uniform 300 400}}}}
        outputs: {{y: {{type: f16, shape: [8]}}}}
        reference: {{source: {source}, entry: right, block: [8], grid: [1], args: [x, y]}}
        kernel: {{source: {source}, entry: narrow, block: [8], grid: [1], args: [x, y, 8]}}
        """,
    )
    for engine, line in [("source", 6), ("machine", None)]:
        found = origin("y[0]", "--no-repair", "--engine", engine, config=config, status=1)
        assert found["non_finite"].get("line") == found["shadow"].get("line") == line


def test_lds_is_seen_as_it_was(inputs):
    script = (
        "lds tile; barrier; lds tile; lds part[0]; barrier 2; lds part[0]; barrier -2; lds part[0]"
    )
    empty, _, filled, first, later, summed, back, again = step(script, "--block", "1")
    assert empty["cells"] == [None] * 128 and (empty["format"], empty["columns"]) == ("f16", 8)
    assert [cell["value"] for cell in filled["cells"]] == inputs["h"][:128].tolist()
    writers = [(cell["thread"][0], cell["line"]) for cell in filled["cells"]]
    assert writers == [(t, line_of("fill")) for t in range(128)]
    x = inputs["x"]
    assert first["cells"][0]["value"] == x[0] and again == first
    assert summed["cells"][0]["value"] == (x[0] + x[64]) + (x[32] + x[96])
    assert (later["barriers"], back["barriers"]) == (3, 1)


def test_steps_go_both_ways_and_show_exec_and_registers():
    at = line_of("reduce")
    script = f"to {at}; iteration; iteration 2; iteration -3; line 3; line -3; instruction -1"
    moves = step(script, "--element", "out[2, 0]")
    assert [move["exec"] for move in moves[:3]] == [f"0x{(1 << n) - 1:016x}" for n in (64, 32, 8)]
    assert [move["line"] for move in moves[:4]] == [at] * 4
    first = moves[0]["instruction"]
    assert [moves[i]["instruction"] for i in (3, 5, 6)] == [first, first, first - 1]
    assert moves[4]["instruction"] > first
    _, registers = step("wave 1; registers v0", "--block", "1")
    assert registers["registers"]["v0"] == list(range(64, 128))


def test_a_fault_is_the_last_step():
    (end,) = step("wave 1; end", *sets(wild=1))[1:]
    assert (end["block"], end["line"]) == ([1, 0, 0], line_of("wild"))
    assert "ends early" in end["note"]


def test_the_limit_on_memory_is_told():
    small = {"env": os.environ | {"HIPLENS_RECORD_MIB": "1"}}
    sizes = [TOUR, *sets(wild=-3000), "--device", "emu:gfx942", *ON_MACHINE]
    stepped = hiplens("step", *sizes, "--block", "1", "--do", "end", **small).stdout
    assert "the recording reached its limit of 1.00 MiB" in stepped
    followed = hiplens("why", *sizes, "--element", "out[0]", status=2, **small).stdout
    assert "limit of 1.00 MiB" in followed and "HIPLENS_RECORD_MIB" in followed


def test_bad_requests_are_explained():
    for element, message in (
        ("out[19, 0]", "19 is outside out"),
        ("nothing[0]", "no tensor 'nothing'"),
        ("x[0]", "does not compute x"),
    ):
        done = why(element, status=2)
        assert message in done.stdout + done.stderr
    for arguments, message in (
        (["--block", "2"], "no block (2, 0, 0)"),
        (["--launch", "3"], "no launch 3"),
        (["--do", "barier"], "barrier"),
        (["--do", "lds tiles"], "tile"),
        (["--do", "line -1"], "at its start"),
        (["--do", "to 2"], "no instruction of line 2"),
        (["--do", "wave 2"], "waves are 0 to 1"),
        (["--do", "registers w3"], "no register"),
    ):
        common = ["--device", "emu:gfx942", *ON_MACHINE]
        done = hiplens("step", TOUR, *common, *arguments, input="", status=2)
        assert message in done.stderr


@pytest.mark.parametrize("engine", ["source", "machine"])
def test_a_trace_names_the_element_of_an_lds_array(engine):
    result = run_one(
        "bugs/missing-barrier", "--device", "emu", "--engine", engine, "--trace", status=1
    )
    for finding in result["findings"][:2]:
        # Thread (x, y) writes element [y][x] of each tile.
        named = r"__shared__ [ab]_tile\[(\d+)\]\[(\d+)\], which thread \(\2, \1\) of"
        assert re.search(named, finding["message"]), finding["message"]
