"""What the trace reports, and the right code that it must leave alone."""

import numpy as np
import pytest
from kernel_files import echo
from support import kinds, run_one, sets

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


def test_blocks_may_hand_over_through_a_fence_and_a_counter(tmp_path):
    body = """if (t) return; parts[blockIdx.x] = blockIdx.x; FENCE;
        if (atomicAdd(&done, 1) == 3) *y = parts[0] + parts[1] + parts[2] + parts[3];"""
    options = {"blocks": 4, "top": "__device__ int parts[4], done;"}
    assert kinds(traced(tmp_path, body, [6], defines={"FENCE": "__threadfence()"}, **options)) == []
    result = traced(tmp_path, body, [6], status=1, defines={"FENCE": "(void)0"}, **options)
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
    assert kinds(traced(tmp_path, body, [1] * 128, status=1)) == ["uninitialized"]


def test_dynamic_shared_memory_ends_where_the_launch_says(tmp_path):
    body = "extern __shared__ int s[]; s[t] = t; __syncthreads(); y[t] = s[t];"
    assert kinds(traced(tmp_path, body, np.arange(128), shared=512)) == []
    result = traced(tmp_path, body, np.arange(128), shared=508, status=1)
    assert "4 bytes past the end of __shared__ s" in result["findings"][0]["message"]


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
