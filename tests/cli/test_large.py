"""Tensors that stay on the device, and references that run in slices, against the host's way."""

import json
import os

import pytest
from support import FULL, hiplens, kinds, run, run_one, sets, write

ON_HOST = {"HIPLENS_LARGE_ELEMENTS": str(1 << 60)}
ON_DEVICE = {"HIPLENS_LARGE_ELEMENTS": "1"}

SOURCE = """
#include <hip/hip_runtime.h>
__global__ void outer(float *a, const float *b, float *y, float *last, int m, int n, int pitch,
                      int fault)
{
    const int i = blockIdx.x, j = threadIdx.x;
    if (j >= n || (fault == 1 && j == 5))
        return;
    y[i * pitch + j] = (fault == 2 ? y[i * pitch + j] : 0) + a[i] * b[j] + (fault == 3 && i > 9);
    if (j == 0)
        last[i] = a[i];
    if (fault == 4 && i == 2 && j == 0)
        y[i * pitch + n] = 1;
    if (fault == 5 && i == 0 && j == 0)
        y[m * pitch] = 1;
    __syncthreads();
    if (fault == 6 && i == 3 && j == 0)
        a[i] = 7;
}
__global__ void expected(const double *a, const double *b, double *y, double *magnitude,
                         double *last, int m, int n, int skipped)
{
    const int i = blockIdx.x, j = threadIdx.x;
    if (j >= n || (i == m - 1 && j == skipped))
        return;
    y[i * n + j] = a[i] * b[j];
    magnitude[i * n + j] = fabs(a[i] * b[j]);
    if (last)
        last[i] = a[i];
}
"""

CONFIG = """
params:
  m: {value: 21, size: false}
  n: {value: 30, size: false}
  pitch: n
  fault: 0
  skipped: -1
  by_columns: false
inputs:
  a: {type: f32, shape: [m]}
  b: {type: f32, shape: [n], generator: normal 0 1}
outputs:
  y: {type: f32, shape: [m, n], strides: [pitch, 1], terms: 1}
  last: {type: f32, shape: [m], terms: 1, check: "!by_columns"}
reference:
  source: outer.hip
  entry: expected
  block: [32]
  grid: [m]
  args: [a, b, y, y.magnitude, last, m, n, skipped]
  slices:
    m: {a: 1, y: n, last: 1}
    n: {b: 1, y: 1}
kernel:
  source: outer.hip
  entry: outer
  block: [32]
  grid: [m]
  args: [a, b, y, last, m, n, pitch, fault]
"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    write(folder / "outer.hip", SOURCE)
    return write(folder / "outer.yaml", CONFIG)


def outcome(result):
    return {key: result.get(key) for key in ("verdict", "reason", "outputs", "findings", "details")}


def outcomes(path, *arguments, **variables):
    return [outcome(r) for r in run(path, *arguments, status=None, env=os.environ | variables)]


def test_the_device_gives_the_hosts_verdicts_and_findings(config):
    cases = (
        "[{}, {fault: 1}, {fault: 2}, {fault: 3}, {fault: 4, pitch: 33}, {fault: 5}, {fault: 6}]"
    )
    path = write(config.with_name("faults.yaml"), f"extends: outer.yaml\ncases: {cases}\n")
    on_device = outcomes(path, **ON_DEVICE)
    assert on_device == outcomes(path, **ON_HOST)
    assert [result["verdict"] for result in on_device] == ["pass"] + ["fail"] * 6
    assert on_device[1]["outputs"][0]["unwritten"] == 21
    assert "input-modified" in kinds(on_device[6])


@pytest.mark.parametrize("by_columns", ["false", "true"])
@pytest.mark.parametrize(("place", "memory"), [(ON_HOST, 4000), (ON_DEVICE, 4000)])
def test_slices_give_the_whole_answer(config, place, memory, by_columns):
    """With little memory, the device has only a part of the answer at a time."""
    settings = sets(by_columns=by_columns, fault=3)
    memory = memory // 4 if by_columns == "true" else memory
    (sliced,) = outcomes(config, *settings, **place, HIPLENS_REFERENCE_MEMORY=str(memory))
    (whole,) = outcomes(config, *settings, **ON_HOST)
    assert sliced["outputs"] == whole["outputs"]
    assert sliced["outputs"][0]["mismatches"] == 11 * 30
    assert "in rows 10 to 20" in json.dumps(sliced["findings"])


def test_a_reference_that_cannot_be_sliced_is_told_what_to_add(config):
    little = os.environ | ON_DEVICE | {"HIPLENS_REFERENCE_MEMORY": "4000"}
    done = hiplens("run", config, *sets(reference__slices="null"), status=2, env=little)
    assert "as doubles" in done.stderr and "'slices'" in done.stderr
    wrong = config.with_name("wrong.yaml")
    wrong.write_text(config.read_text().replace("y: n,", "y: 4,"))
    assert "has no axis of m = 21" in run_one(wrong, status=2, env=little)["reason"]
    unwritten = run_one(config, *sets(skipped=4), status=2, env=little)
    assert "is left unwritten" in unwritten["reason"]


def test_an_answer_in_parts_is_not_dumped(config, tmp_path):
    little = os.environ | ON_DEVICE | {"HIPLENS_REFERENCE_MEMORY": "4000"}
    done = hiplens("run", config, "--no-timing", "--dump", tmp_path, status=2, env=little)
    assert "has not kept its values" in done.stderr
    assert not (tmp_path / "y.expected.npy").exists()


SHIPPED = {
    "activation": {"shape": [70, 90]},
    "attention": {"batch": 5, "heads": 2, "kv_heads": 1, "queries": 6, "keys": 5, "head_dim": 32},
    "gated_activation": {"tokens": 50, "n": 70},
    "layer_norm": {"shape": [7, 10, 90], "axis": -1},
    "reduce": {"shape": [7, 10, 190], "axis": -1},
    "rms_norm": {"shape": [7, 10, 90], "axis": -1},
    "rotary_embedding": {"tokens": 30, "heads": 4, "head_dim": 32, "max_position": 32},
    "softmax": {"shape": [7, 10, 90], "axis": -1},
    "topk_routing": {"tokens": 200, "experts": 64},
    "binary": {"shape": [70, 90]},
    "layernorm2d": {"n": 200, "save_mean_var": "true", "fused_add": 1},
    "matmul": {"batch": 2, "m": 50, "n": 60, "k": 8, "transpose_lhs": "true", "beta": 2},
}


@pytest.mark.skipif(not FULL, reason="compiles each operation")
@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_references_slices_are_true(name):
    arguments = (name, *sets(**SHIPPED[name]))
    (whole,) = outcomes(*arguments, **ON_HOST)
    (sliced,) = outcomes(*arguments, **ON_DEVICE, HIPLENS_REFERENCE_MEMORY="60000")
    assert whole["verdict"] == sliced["verdict"] == "pass"
    assert whole["outputs"] == sliced["outputs"]
