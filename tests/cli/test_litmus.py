"""Holds the trace, and NVIDIA's compute-sanitizer where it applies, to the answers in litmus.py."""

import functools
import os
import re
import shlex
import shutil

import pytest
from kernel_files import echo
from litmus import BARRIERS, FENCES, GROUPS, PRELUDE
from support import kinds, run, run_one

ALL = [(group, name) for group, table in GROUPS.items() for name in table]
SANITIZED = {name: GROUPS[group][name] for group, name in ALL if GROUPS[group][name].tool}


def write_config(folder, table, chosen=None, top=""):
    """One kernel that has all of the table, and a case for each of `chosen`."""
    branches = "\nelse ".join(
        f"if (which == {which}) {{ {litmus.body} }}" for which, litmus in enumerate(table.values())
    )
    source = f"""{PRELUDE}
        __global__ void echo(double *y, int *g, int *c, int *out, int which, int zero) {{
        __shared__ __attribute__((aligned(16))) int s[256];
        __shared__ int f[1];
        int t = threadIdx.x, b = blockIdx.x;
        s[t] = s[t + 128] = 0; if (!t) *f = 0; SYNC;
        {top}
        {branches}
        }}"""
    zeros = {"type": "i32", "shape": [1 << 14], "generator": "zeros"}
    output = {"type": "f64", "shape": [1], "generator": "zeros", "expected": "want.npy"}
    cases = [
        {"which": which, "blocks": litmus.blocks}
        for which, (name, litmus) in enumerate(table.items())
        if chosen is None or name in chosen
    ]
    return echo(
        folder,
        source,
        [0],
        ["y", "g", "c", "out", "which", 0],
        {"params": cases[0], "outputs": {"y": output | {"tolerance": "exact"}}, "cases": cases},
        block=[128],
        grid=["blocks"],
        workspace={name: dict(zeros) for name in ("g", "c", "out")},
    )


def faults(result):
    return {*kinds(result)} - {"weak-test"}


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    @functools.cache
    def results(group, top=""):
        table = GROUPS[group]
        config = write_config(tmp_path_factory.mktemp("litmus"), table, top=top)
        found = run(config, "--trace", "--device", "emu", status=1)
        return dict(zip(table, found, strict=True))

    return results


def check(litmus, result):
    assert faults(result) == {litmus.fault} - {None}, result["details"]
    assert (result["verdict"] == "pass") == (litmus.fault is None), result["details"]


@pytest.mark.emu
@pytest.mark.parametrize(("group", "name"), ALL)
def test_the_trace_gives_the_answer(traced, group, name):
    check(GROUPS[group][name], traced(group)[name])


@pytest.mark.emu
def test_an_unrelated_fence_and_counter_change_no_answer(traced):
    results = traced("barriers", "FENCE; if (atomicAdd(c + 999, 1) < 0) return;")
    for name, litmus in BARRIERS.items():
        check(litmus, results[name])


@pytest.mark.emu
def test_a_missing_acquire_is_named(traced):
    assert "__threadfence() after the wait" in traced("fences")["no acquire"]["details"]
    assert "after the wait" not in traced("fences")["release after the flag"]["details"]


@pytest.mark.emu
@pytest.mark.parametrize("cores", [1, 3])
def test_blocks_wait_for_each_other_on_any_number_of_cores(tmp_path, cores):
    chosen = [name for name, litmus in FENCES.items() if not litmus.fault]
    environment = os.environ | {"OMP_NUM_THREADS": str(cores), "HIPLENS_AUTO_TRACE": "0"}
    results = run(write_config(tmp_path, FENCES, chosen), "--device", "emu", env=environment)
    assert [result["verdict"] for result in results] == ["pass"] * len(chosen)


@pytest.mark.gpu
@pytest.mark.parametrize("name", SANITIZED)
def test_compute_sanitizer_gives_the_answer(tmp_path, name):
    sanitizer = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
    if not sanitizer:
        pytest.skip("no compute-sanitizer")
    litmus, log = SANITIZED[name], tmp_path / "sanitizer.log"
    wrap = shlex.join([sanitizer, "--tool", litmus.tool, "--log-file", str(log)])
    config = write_config(tmp_path, {name: litmus})
    result = run_one(config, "--device", "cuda", "--wrap", wrap, status=None)
    report = log.read_text()
    signs = {
        "race": r"Race reported between",
        "misaligned": r"is misaligned",
        "out-of-bounds": r"is out of bounds",
    }
    found = {kind for kind, sign in signs.items() if re.search(sign, report)}
    assert found == {litmus.fault} - {None}, f"{report}\n{result}"
    assert litmus.fault or result["verdict"] == "pass", result
