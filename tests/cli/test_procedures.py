"""Kernels that are more than one launch with plain arguments."""

import pytest
from support import hiplens, run, run_one, sets, write

SOURCE = """
    #include <hip/hip_runtime.h>

    struct View {
        int shape[4];
        long long strides[4];
        const float *data;
        bool negate;
    };

    __constant__ float weights[8];
    __device__ int bias;
    __device__ int launches;

    __global__ void gather(View view, float2 scale, float *y)
    {
        int row = threadIdx.x / view.shape[1], col = threadIdx.x % view.shape[1];
        float value = view.data[row * view.strides[0] + col * view.strides[1]];
        y[threadIdx.x] = (view.negate ? -value : value) * scale.x + scale.y + view.shape[3];
    }

    __global__ void weigh(const float *x, float *y, const float *absent)
    {
        y[threadIdx.x] = x[threadIdx.x] * weights[threadIdx.x % 8] + bias + (absent != nullptr);
    }

    __global__ void add(const float *x, float *y, int n)
    {
        for (int i = threadIdx.x; i < n; i += blockDim.x)
            y[i] += x[i];
    }

    // Crashes if it meets what an earlier launch left, in its output or in a variable.
    __global__ void once(float *y)
    {
        if (y[0] != 1 || launches++)
            y[1ll << 40] = 0;
        y[0] = 2;
    }

    __global__ void affine(const double *x, const double *w, double *y, double scale, double bias)
    {
        y[threadIdx.x] = x[threadIdx.x] * scale * (w ? w[threadIdx.x % 8] : 1) + bias;
    }
"""

BASE = """
    params: {scale: 1, bias: 0, weighted: false}
    inputs:
      x: {type: f32, shape: [4, 8], generator: normal 0 1}
      w: {type: f32, shape: [8], generator: uniform 1 2, when: weighted}
      absent: {type: f32, shape: [1], generator: ones, when: false}
    outputs:
      y: {type: f32, shape: [4, 8]}
    reference:
      {source: all.hip, entry: affine, block: [32], grid: [1], args: [x, w, y, scale, bias]}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("procedures")
    write(folder / "all.hip", SOURCE)
    write(folder / "base.yaml", BASE)
    return folder


def test_lists_fill_structs_and_vectors(folder):
    config = write(
        folder / "struct.yaml",
        """
        extends: base.yaml
        params: {scale: -3, bias: 0.5}
        inputs: {x: {strides: [1, 5]}}
        kernel:
          source: all.hip
          entry: gather
          block: [32]
          grid: [1]
          args: [[x.shape, x.strides, x, true], [-scale, bias], y]
        """,
    )
    assert run_one(config)["verdict"] == "pass"
    long = "kernel.args=[[[1, 2, 3, 4, 5], x.strides, x], [1, 0], y]"
    assert "holds 4 values" in run_one(config, "--set", long, status=2)["reason"]


def test_symbols_take_tensors_and_numbers(folder):
    config = write(
        folder / "symbols.yaml",
        """
        extends: base.yaml
        params: {weighted: true, bias: 4}
        kernel:
          source: all.hip
          entry: weigh
          block: [32]
          grid: [1]
          args: [x, y, absent]
          symbols: {weights: w, bias: bias}
        """,
    )
    assert run_one(config)["verdict"] == "pass"
    assert "holds 8 values" in run_one(config, "--set", "w.shape=[9]", status=2)["reason"]


def test_steps_fill_loop_and_use_a_poisoned_workspace(folder):
    config = write(
        folder / "steps.yaml",
        """
        extends: base.yaml
        params: {scale: 3, cleared: true}
        kernel:
          source: all.hip
          workspace:
            total: {type: f32, shape: [32]}
          steps:
            - {fill: total, value: 0, when: cleared}
            - {fill: y, value: bias}
            - for: i in range(scale)
              entry: add
              block: [8]
              grid: [1]
              args: [x, total, 32]
            - for: start in [0, 16]
              entry: add
              block: [8]
              grid: [1]
              args: [total + start, y + start, 16]
        sweep: {bias: [0, 1.5]}
        """,
    )
    assert [result["verdict"] for result in run(config)] == ["pass", "pass"]
    assert run_one(config, *sets(cleared="false", bias=0), status=1)["verdict"] == "fail"


def test_every_timed_launch_starts_from_the_same_state(folder):
    config = write(
        folder / "once.yaml",
        """
        extends: base.yaml
        params: {scale: 0, bias: 2}
        outputs: {y: {shape: [1], generator: ones}}
        reference: {block: [1]}
        kernel: {source: all.hip, entry: once, block: [1], grid: [1], args: [y]}
        """,
    )
    assert hiplens("run", config).stdout.startswith("PASS")
