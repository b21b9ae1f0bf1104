"""What the trace reports, and the right code that it must leave alone."""

import os

import numpy as np
import pytest
from kernel_files import echo
from support import hiplens, kinds, run, run_one, sets, write

pytestmark = pytest.mark.emu


def traced(folder, body, want, threads=128, blocks=1, device="emu", status=0, top="", **kernel):
    source = f"""#include <hip/hip_fp16.h>
        {top} __global__ void echo(double *y) {{ int t = threadIdx.x;
        {body}
        }}"""
    config = echo(folder, source, want, ["y"], block=[threads], grid=[blocks], **kernel)
    return run_one(config, "--trace", "--device", device, status=status)


RIGHT = {
    "atomics": (
        """__shared__ int sum; if (!t) sum = 0; __syncthreads();
        atomicAdd(&sum, t); __syncthreads(); if (!t) *y = sum;""",
        [8128],
    ),
    "a compare-and-swap loop": (
        """__shared__ int most; if (!t) most = 0; __syncthreads(); int *p = &most;
        for (int old = *p, seen; old < t && (seen = atomicCAS(p, old, t)) != old; old = seen);
        __syncthreads(); if (!t) *y = most;""",
        [127],
    ),
    "a look before an atomic maximum": (
        """__shared__ int most; if (!t) most = 0; __syncthreads();
        if (most < t) atomicMax(&most, t); __syncthreads(); if (!t) *y = most;""",
        [127],
    ),
    "a counter that its last ticket resets": (
        """__shared__ int c; if (!t) c = 0; __syncthreads();
        if (atomicAdd(&c, 1) == 127) { *y = c; c = 0; }""",
        [128],
    ),
    "a hand-over within a block through its own fence": (
        """__shared__ int flag, value; if (!t) flag = 0; __syncthreads();
        if (!t) { value = 9; __threadfence_block(); atomicExch(&flag, 1); }
        if (t == 127) { while (!atomicAdd(&flag, 0)); *y = value; }""",
        [9],
    ),
    "a count that is waited for, read and reset": (
        """__shared__ int c; if (!t) c = 0; __syncthreads();
        if (t < 64) atomicAdd(&c, 1);
        if (t == 127) { while (__atomic_load_n(&c, __ATOMIC_RELAXED) < 64); *y = c; c = 0; }""",
        [64],
    ),
    "a local array filled to its end": (
        "int a[5]; for (int i = 0; i <= t % 5; i++) a[i] = i; y[t] = a[t % 5] + __smid();",
        np.arange(128) % 5,
    ),
    "neighbouring bytes and halves": (
        """__shared__ char b[128]; __shared__ __half h[128]; b[t] = t; h[t] = t; __syncthreads();
        if (!t) *y = ((int *)b)[0] + int(float(h[5]));""",
        [0x03020100 + 5],
    ),
    "lockstep through volatile": (
        """__shared__ int s[128]; s[t] = t; __syncthreads(); volatile int *v = s;
        if (t < 64) for (int d = 64; d; d /= 2) v[t] += v[t + d];
        if (!t) *y = v[0];""",
        [8128],
    ),
    "a discarded shuffle": (
        """if (t >= 20) return; int sum = t;
        for (int d = 16; d; d /= 2) { int got = __shfl_down(sum, d); sum += t + d < 20 ? got : 0; }
        if (!t) *y = sum;""",
        [190],
    ),
    "a discarded read of unwritten memory": (
        """__shared__ int s[128]; if (t < 5) s[t] = t; __syncthreads();
        int got = s[127 - t]; y[t] = t > 122 ? got : 0;""",
        [0] * 123 + [4, 3, 2, 1, 0],
    ),
    "threads that leave before a barrier": (
        """__shared__ int s[8]; if (t >= 8) { y[t] = 0; return; }
        s[t] = t; __syncthreads(); y[t] = s[7 - t];""",
        [*range(7, -1, -1)] + [0] * 120,
    ),
    "the same value from every thread": ("*y = 3;", [3]),
    "a local that is set before use on the paths taken": (
        "float a, b[2]; if (t < 200) a = b[1] = 2; y[t] = a + b[1];",
        [4] * 128,
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_no_false_alarm(name, tmp_path):
    result = traced(tmp_path, *RIGHT[name])
    assert not {*kinds(result)} - {"weak-test"}
    assert "race-free" not in result["details"]


HIDDEN_RACES = {
    "zeroed with no barrier": (
        "__shared__ int c; if (!t) c = 0; atomicAdd(&c, 1); __syncthreads(); if (!t) *y = c;",
        1,
    ),
    "read with no barrier": (
        "__shared__ int c; c = 0; __syncthreads(); atomicAdd(&c, 1); if (t == 127) *y = c;",
        1,
    ),
    "zeroed by one of the blocks": (
        "if (!t && !blockIdx.x) *y = 0; __syncthreads(); atomicAdd(y, 0.5);",
        2,
    ),
    "an exchange that loses updates": ("if (!t) atomicExch(&g, g + 1); *y = 128;", 2),
    "a scope of one block": (
        "__hip_atomic_fetch_add(&g, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP); *y = 128;",
        2,
    ),
}


@pytest.mark.parametrize("name", HIDDEN_RACES)
def test_an_atomic_does_not_hide_a_race(name, tmp_path, monkeypatch):
    # On one core the race is never lost, so the numbers are right.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    body, blocks = HIDDEN_RACES[name]
    result = traced(tmp_path, body, [128], blocks=blocks, status=1, top="__device__ int g;")
    assert (result["outputs"][0]["mismatches"], {*kinds(result)}) == (0, {"race"})


def test_a_minimum_into_unwritten_memory_is_reported(tmp_path):
    body = "__shared__ unsigned least; atomicMin(&least, t + 3); __syncthreads(); *y = least;"
    assert kinds(traced(tmp_path, body, [3], status=1)) == ["uninitialized"]


def test_an_overrun_of_a_local_array_gets_its_line(tmp_path):
    body = """int a[4];
        for (int i = 0; i <= t % 5; i++) a[i] = i;
        y[t] = a[0];"""
    finding = traced(tmp_path, body, [0] * 128, status=1)["findings"][0]
    assert (finding["kind"], finding["line"], finding["thread"]) == ("out-of-bounds", 4, [4, 0, 0])
    assert "4 bytes past the end of a local array" in finding["message"]


@pytest.mark.parametrize("ticket", ["atomicAdd(&done, 1)", "atomicInc(&done, 3)"])
@pytest.mark.parametrize("too_weak", ["(void)0", "__threadfence_block()"])
def test_blocks_may_hand_over_through_a_fence_and_a_counter(tmp_path, ticket, too_weak):
    body = f"""if (t) return; parts[blockIdx.x] = blockIdx.x; FENCE;
        if ({ticket} == 3) *y = parts[0] + parts[1] + parts[2] + parts[3];"""
    options = {"blocks": 4, "top": "__device__ unsigned parts[4], done;"}
    assert kinds(traced(tmp_path, body, [6], defines={"FENCE": "__threadfence()"}, **options)) == []
    result = traced(tmp_path, body, [6], status=1, defines={"FENCE": too_weak}, **options)
    assert kinds(result) == ["race"]
    assert "__device__ parts" in result["findings"][0]["message"]


def test_lockstep_for_64_lanes_races_on_32(tmp_path):
    result = traced(tmp_path, *RIGHT["lockstep through volatile"], device="emu:gfx1100", status=1)
    assert kinds(result)[0] == "race"


def test_a_race_that_gives_right_numbers_fails_once_with_a_count(tmp_path):
    body = """__shared__ int s; if (!t) s = 5;
        y[t] = s;"""
    result = traced(tmp_path, body, [5] * 128, blocks=1, status=1)
    (finding,) = result["findings"]
    assert result["outputs"][0]["mismatches"] == 0
    assert (finding["kind"], finding["count"], finding["line"]) == ("race", 127, 4)
    assert (finding["thread"], finding["other"]["line"]) == ([1, 0, 0], 3)


def test_a_loop_with_a_barrier_and_unequal_turns(tmp_path):
    body = """double turns = 0; for (int i = t; i < 200; i += 128) { __syncthreads(); turns++; }
        y[t] = turns;"""
    result = traced(tmp_path, body, [2] * 72 + [1] * 56, status=1)
    assert [(f["kind"], f["line"]) for f in result["findings"]] == [("divergent-barrier", 3)]


def test_an_access_that_crashes_gets_its_line_and_thread(tmp_path):
    body = "y[t == 70 ? 1 << 28 : t] = 1;"
    result = traced(tmp_path, body, [1] * 128, status=1)
    finding = result["findings"][0]
    assert result["verdict"] == "fault"
    assert (finding["kind"], finding["line"], finding["thread"]) == ("out-of-bounds", 3, [70, 0, 0])
    assert "268,435,329 elements past the end of y" in finding["message"]


def test_an_unwritten_index_that_crashes_the_experiment_is_reported(tmp_path):
    body = "__shared__ long s[2]; if (!t) s[0] = 0; __syncthreads(); assert(s[1] == -1); y[t] = 1;"
    result = traced(tmp_path, body, [1] * 128, status=1, top="#include <cassert>\n")
    assert kinds(result) == ["uninitialized"]


def test_dynamic_shared_memory_ends_where_the_launch_says(tmp_path):
    body = "extern __shared__ int s[]; s[t] = t; __syncthreads(); y[t] = s[t];"
    assert kinds(traced(tmp_path, body, np.arange(128), shared=512)) == []
    result = traced(tmp_path, body, np.arange(128), shared=508, status=1)
    assert "4 bytes past the end of __shared__ s" in result["findings"][0]["message"]
    untraced = run_one(tmp_path / "echo.yaml", "--device", "emu", status=1)
    assert "508 dynamic bytes" in untraced["reason"]


def test_a_wrong_element_names_its_writer_and_how_often(tmp_path):
    body = """int i = blockIdx.x * 128 + t; y[i] = 1;
        if (i == 200) y[i] = 2;"""
    writer = traced(tmp_path, body, [1] * 256, blocks=2, status=1)["outputs"][0]["first"]["writer"]
    assert [writer[key] for key in ("count", "block", "thread", "wave", "lane", "line")] == [
        *(2, [1, 0, 0], [72, 0, 0]),
        *(1, 8, 4),
    ]


def test_an_unwritten_element_has_no_writer():
    result = run_one("bugs/last-column", "--device", "emu", "--trace", *sets(m=4), status=1)
    assert result["outputs"][0]["first"]["writer"] == {"count": 0}
    assert "written by no thread" in result["details"]


def test_many_harmless_doubts_hide_neither_a_race_nor_the_doubt_that_matters(tmp_path):
    discarded = "".join(f"junk += s[{i}];\n" for i in range(70))
    body = f"""__shared__ int s[128], r; int junk = 0;
        {discarded} int kept = s[100];
        if (!t) r = 1; y[t] = blockIdx.x ? junk : r - kept;"""
    result = traced(tmp_path, body, [2] * 128, status=1)
    found = [(f["kind"], f["line"]) for f in result["findings"]]
    assert found == [("race", 75), ("uninitialized", 74)]


def test_padding_may_be_loaded_but_not_used(tmp_path):
    source = """__global__ void echo(double *y, const float *x, int kept) {
        float4 row = ((const float4 *)x)[threadIdx.x];
        y[threadIdx.x] = row.x + row.y + row.z + (kept ? row.w == 0 : 0); }"""
    x = {"type": "f32", "shape": [3, 3], "strides": [4, 1], "generator": "constant 1"}
    top = {"params": {"kept": 0}, "inputs": {"x": x}}
    config = echo(tmp_path, source, [3, 3], ["y", "x", "kept"], top, block=[2])
    assert run_one(config, "--trace", "--device", "emu")["verdict"] == "pass"
    result = run_one(config, "--trace", "--device", "emu", *sets(kept=1), status=1)
    assert kinds(result) == ["out-of-bounds"]
    assert (
        "padding of x, 1 after x[0, 2], and the result depends" in result["findings"][0]["message"]
    )


def two_races(folder, waive=None):
    """Right numbers, with a race between lines 4 and 5 and another within line 2 of sync.h."""
    write(folder / "sync.h", "__device__ int r;\n__device__ void count() { r++; }\n")
    source = """#include "sync.h"
        __global__ void echo(double *y, int value) {
            __shared__ int s; count();
            if (!threadIdx.x) s = value;
            y[threadIdx.x] = s;
        }"""
    config = echo(folder, source, [5] * 128, ["y", "value"], {"params": {"value": 5}}, block=[128])
    if waive:
        config.write_text(config.read_text().replace("kernel:\n", f"kernel:\n  waive: {waive}\n"))
    return config


def waived(folder, waive, *more, status):
    return run_one(two_races(folder, waive), "--device", "emu", *more, status=status)


def waiver_line(folder):
    return (folder / "echo.yaml").read_text().splitlines().index("kernel:") + 2


@pytest.mark.parametrize("lines", ["[4, sync.h:2]", "[echo.hip:5, ./sync.h:2]"])
def test_a_waived_race_is_shown_and_passes(tmp_path, monkeypatch, lines):
    monkeypatch.delenv("HIPLENS_AUTO_TRACE", raising=False)
    for more in (["--trace"], []):
        result = waived(tmp_path, f"{{race: {lines}}}", *more, status=0)
        assert [f["waiver"]["line"] for f in result["findings"] if f["kind"] == "race"] == [
            waiver_line(tmp_path)
        ] * 2
        assert "(waived)" in result["details"]
        assert "log" not in result


@pytest.mark.parametrize("waive", ["{race: [4, 2, ync.h:2]}", "{race: 5, misaligned: sync.h:2}"])
def test_a_waiver_hides_no_other_line_or_kind_and_is_named_if_unused(tmp_path, waive):
    result = waived(tmp_path, waive, "--trace", status=1)
    assert [(f["line"], "waiver" in f) for f in result["findings"]] == [(2, False), (5, True)]
    assert "ync.h:2 to waive" in result["log"]


def test_a_waived_read_does_not_stand_for_another_lines(tmp_path):
    body = """__shared__ int s; if (!t) s = 1; __syncthreads();
        if (t == 0) y[0] = s;
        if (t == 1) y[1] = s;
        if (t == 127) s = 2;"""
    result = traced(tmp_path, body, [1, 1], status=1, waive={"race": 4})
    assert [(f["other"]["line"], "waiver" in f) for f in result["findings"]] == [
        (5, False),
        (4, True),
    ]


def test_a_waiver_hides_no_wrong_number(tmp_path):
    result = waived(tmp_path, "{race: [4, sync.h:2]}", "--trace", *sets(value=6), status=1)
    assert result["outputs"][0]["mismatches"] == 128
    assert kinds(result)[0] != "race"


@pytest.mark.parametrize(
    ("waive", "words"),
    [
        ("{rase: 4}", "race"),
        ("{scaled: 4}", "cannot be waived"),
        ("{race: 0}", "as sync.h:40"),
        ("{race: [4, sync.h]}", "'sync.h' is not a line"),
    ],
)
def test_a_bad_waiver_is_an_error(tmp_path, waive, words):
    error = hiplens("run", two_races(tmp_path, waive), "--device", "emu", status=2).stderr
    assert f"echo.yaml:{waiver_line(tmp_path)}:" in error
    assert words in error


def test_a_small_pass_is_traced_unasked_and_only_warned_of(tmp_path, monkeypatch):
    monkeypatch.delenv("HIPLENS_AUTO_TRACE", raising=False)
    config = two_races(tmp_path)
    result = run_one(config, "--device", "emu")
    races = [f for f in result["findings"] if f["kind"] == "race"]
    assert [(f["line"], f["warning"]) for f in races] == [(2, True), (5, True)]
    assert result["findings"][0]["next"].endswith("--trace")
    text = hiplens("run", config, "--device", "emu", "--no-timing").stdout
    assert (text.count("PASS"), text.count("(warning)")) == (1, 2)
    assert run_one(config, "--device", "emu", "--trace", status=1)["verdict"] == "fail"
    quiet = run_one(config, "--device", "emu", env=os.environ | {"HIPLENS_AUTO_TRACE": "0"})
    assert "race" not in kinds(quiet)


def test_a_long_pass_says_how_much_of_it_was_traced(tmp_path, monkeypatch):
    monkeypatch.delenv("HIPLENS_AUTO_TRACE", raising=False)
    source = """__device__ int r, w[64]; __global__ void echo(double *y, int before, int after) {
        for (int i = 0; i < before; i++) w[threadIdx.x] += i;
        __syncthreads(); if (!blockIdx.x) { r++; *y = 7; }
        for (int i = 0; i < after; i++) w[threadIdx.x] += i; }"""
    cases = [{"after": 40_000}, {"before": 40_000}, {"blocks": 1 << 15}, {}]
    top = {"params": {"before": 0, "after": 0, "blocks": 1}, "cases": cases}
    config = echo(tmp_path, source, [7], ["y", "before", "after"], top, block=[64], grid=["blocks"])
    results = run(config, "--device", "emu")
    assert ["race" in kinds(result) for result in results] == [True, False, True, True]
    said = "The trace checked the first 2,097,152 accesses (1 of 1 block) of this case."
    assert [result.get("partial_trace") for result in results] == [said, said, None, None]
    alone = ["run", config, "--no-timing", "--device", "emu", "--case", results[1]["case"]]
    assert said in hiplens(*alone).stdout


def test_a_sweep_rations_the_builds_that_it_traces(tmp_path, monkeypatch):
    monkeypatch.delenv("HIPLENS_AUTO_TRACE", raising=False)
    top = {"params": {"build": 0, "n": 0}, "sweep": {"build": [0, 1, 2], "n": [0, 1]}}
    source = "__global__ void echo(double *y) { *y = 7; }"
    results = run(
        echo(tmp_path, source, [7], ["y"], top, defines={"B": "build"}), "--device", "emu"
    )
    assert ["tracing" in result["stages"] for result in results] == [True] * 4 + [False] * 2


@pytest.mark.parametrize(("device", "units"), [("emu", 104), ("emu:gfx1100", 48)])
def test_units_are_the_architectures(tmp_path, device, units):
    source = "__global__ void echo(double *y, int units) { *y = units; }"
    config = echo(tmp_path, source, [units], ["y", "device.units"])
    run_one(config, "--device", device, env=os.environ | {"OMP_NUM_THREADS": "1"})


def test_a_grid_barrier_holds_as_many_blocks_as_the_hardware(tmp_path):
    source = """__device__ int c; __global__ void echo(double *y) {
        if (atomicAdd(&c, 1) == 0) *y = 7;
        while (atomicAdd(&c, 0) < gridDim.x); }"""
    top = {"params": {"more": 0}}
    config = echo(tmp_path, source, [7], ["y"], top, grid=["device.units * 2 + more"], shared=32768)
    run_one(config, "--device", "emu")
    result = run_one(config, "--device", "emu", "--timeout", 0.5, *sets(more=1), status=1)
    assert "timed out" in result["reason"]
