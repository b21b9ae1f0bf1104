"""Triton kernels as sources."""

import json
import os
import sys

import pytest
import yaml
from support import TOOLS_PYTHON, hiplens, kinds, run_one, sets, write

# Lines 17 and 19 load a, and line 20 does the rest. The host code cannot run.
KERNELS = """
import no_such_library, triton
import triton.language as tl
from helper import combine

DEVICE = triton.runtime.driver.active.get_active_torch_device()
TILE = tl.constexpr(256)
at = no_such_library.arange(4)


@triton.autotune(configs=no_such_library.configs(), key=["n"])
@triton.jit
def add(a, b, step, nothing, c, n, MASKED: tl.constexpr, MODE: tl.constexpr = "sum"):
    tl.static_assert(nothing is None and MODE == "sum", "no such mode")
    at = (tl.program_id(0) * TILE + tl.arange(0, TILE)) * step
    inside = at < n
    if MASKED:
        x = tl.load(a + at, mask=inside)
    else:
        x = tl.load(a + at)
    tl.store(c + at, combine(x, tl.load(b + at, mask=inside)), mask=inside)


no_such_library.benchmark(add)
"""

HELPER = """
import triton


@triton.jit
def combine(x, y):
    return x + y
"""

CONFIG = """
extends: binary
params: {shape: [300], type: f32}
kernel:
  source: add.py
  entry: add
  defines: {MASKED: true, num_warps: 1}
  grid: [ceil(n / 256)]
  args: [a, b, 1, null, c, n]
"""


@pytest.fixture(autouse=True)
def triton_python(monkeypatch):
    monkeypatch.setenv("HIPLENS_PYTHON", os.environ.get("HIPLENS_PYTHON", str(TOOLS_PYTHON)))


def write_project(folder):
    write(folder / "add.py", KERNELS)
    write(folder / "helper.py", HELPER)
    return write(folder / "add.yaml", CONFIG)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("triton é"))


@pytest.mark.tools
def test_the_example():
    assert run_one("examples/triton")["compiler"].startswith("Triton 3")


@pytest.mark.tools
def test_only_what_the_kernel_reaches_is_run_and_an_edit_is_seen(tmp_path):
    config = write_project(tmp_path)
    run_one(config)
    write(tmp_path / "helper.py", HELPER.replace("x + y", "2 * (x + y)"))
    assert kinds(run_one(config, status=1))[0] == "scaled"


@pytest.mark.tools
@pytest.mark.emu
def test_the_trace_and_the_suspects_name_python_lines(config):
    options = [config, "--device", "emu:gfx942", *sets(kernel__defines__MASKED="false")]
    result = json.loads(hiplens("why", "--trace", "--json", *options, status=1).stdout)
    assert kinds(result)[0] == "out-of-bounds"
    for place in (result["findings"][0], result["suspects"][0]):
        assert (os.path.basename(place["file"]), place["line"]) == ("add.py", 19)


@pytest.mark.tools
@pytest.mark.emu
def test_the_profile_shows_the_jits_specialisation(config):
    def profile(n):
        options = ["--json", "--assembly", "--device", "emu:gfx942", *sets(shape=[n])]
        return json.loads(hiplens("profile", config, *options).stdout)["profile"]

    odd, round_ = profile(300), profile(304)
    used = {own["line"]: own["global_bytes_used"] for own in odd["lines"] if "add" in own["file"]}
    assert (used[17], used[20]) == (4 * 300, 8 * 300)
    # A count that is a multiple of 16 allows vectors, and a small tensor allows buffer loads.
    assert "buffer_load_dwordx4" in json.dumps(round_)
    assert "buffer_load_dwordx4" not in json.dumps(odd)


@pytest.mark.tools
@pytest.mark.parametrize("arch", ["gfx1100", "sm_90"])
def test_it_compiles_for_either_vendor(config, arch):
    assert "registers" in hiplens("compile", config, "--arch", arch).stdout


@pytest.mark.tools
@pytest.mark.parametrize(
    ("setting", "says"),
    [
        ("kernel.entry=sub", "it has add"),
        ("kernel.defines.MASKED=null", "needs a value for MASKED"),
        ("kernel.args=[a, b]", "add(a, b, step, nothing, c, n)"),
        ("kernel.defines.MODE=product", "add.py:13: no such mode"),
        ("kernel.block=[64]", "takes no 'block'"),
        ("kernel.args=[[a]]", "argument 1 is a list"),
    ],
)
def test_a_mistake_is_explained(config, setting, says):
    assert says in run_one(config, "--set", setting, status=2)["reason"]


DRAFTED = """
import no_such_library, triton
import triton.language as tl


@triton.jit
def put(to, value, mask):
    tl.store(to, value, mask=mask)


@triton.autotune(configs=[triton.Config({"BLOCK": 64}, num_warps=1)], key=["n"])
@triton.jit
def vector_add(out_ptr, left, right, n, BLOCK: tl.constexpr):
    at = tl.program_id(axis=0) * BLOCK + tl.arange(0, BLOCK)
    pointers = left + at
    put(out_ptr + at, tl.load(pointers, mask=at < n) + tl.load(right + at, mask=at < n), at < n)


@triton.jit
def softmax(X, Y, step, N, WIDTH: tl.constexpr):
    at = tl.program_id(0) * step + tl.arange(0, WIDTH)
    x = tl.exp(tl.load(X + at, mask=tl.arange(0, WIDTH) < N, other=-float("inf")))
    tl.store(Y + at, x / tl.sum(x), mask=tl.arange(0, WIDTH) < N)


@triton.jit
def matmul(A, B, C, M, N, K, stride_am, stride_ak, stride_bk, stride_bn, TILE: tl.constexpr):
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)
    tl.store(C + rows, tl.load(A) + tl.load(B), mask=rows[:, None] < M)


@triton.jit
def scale_rows(X, Y, stride, N):
    tl.store(Y + tl.program_id(0) * stride, tl.load(X))


def host(a, b, c):
    vector_add[lambda meta: (triton.cdiv(c.numel(), meta["BLOCK"]),)](c, a, b, c.numel())
    count, length = a.shape
    grid = (count,)
    softmax[grid](a, c, a.stride(0), length, WIDTH=triton.next_power_of_2(length))
"""


def draft(folder, kernel, *options):
    path = folder / f"{kernel}.yaml"
    hiplens("new", write(folder / "k.py", DRAFTED), "--kernel", kernel, *options, "--save", path)
    return path


@pytest.mark.tools
def test_drafts_pass_as_they_are(tmp_path):
    add = draft(tmp_path, "vector_add")
    assert run_one(add, *sets(shape=[100], BLOCK=32))["verdict"] == "pass"
    assert run_one(draft(tmp_path, "softmax"), *sets(shape=[3, 70]))["verdict"] == "pass"


def test_a_draft_needs_no_triton_and_no_launch(tmp_path, monkeypatch):
    monkeypatch.setenv("HIPLENS_PYTHON", sys.executable)
    text = draft(tmp_path, "matmul", "--set", "kernel.defines.TILE=16").read_text()
    kernel = yaml.safe_load(text)["kernel"]
    assert (kernel["defines"], kernel["grid"]) == ({"TILE": 16}, [1, "ceil(m / 16)"])
    assert kernel["args"][6:] == [f"{name}.strides[{axis}]" for name in "ab" for axis in (0, 1)]
    assert "vector_add (line" in text and "put (line" not in text
    own = yaml.safe_load(draft(tmp_path, "scale_rows").read_text())
    assert own["outputs"]["Y"]["shape"] == ["rows", "N"] and own["params"]["stride"] == "N"
    for text, says in (("def f(:", "bad.py:1"), ("x = 1", "no @triton.jit")):
        assert says in hiplens("new", write(tmp_path / "bad.py", text), status=2).stderr


def test_the_absence_of_triton_is_one_line(config, tmp_path, monkeypatch):
    bare = write(tmp_path / "python", f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
    bare.chmod(0o755)
    for python, says in ((bare, "pip install triton"), (tmp_path / "none", "HIPLENS_PYTHON")):
        monkeypatch.setenv("HIPLENS_PYTHON", str(python))
        result = run_one(config, status=2)
        assert says in result["reason"] and "\n" not in result["reason"] and "log" not in result
