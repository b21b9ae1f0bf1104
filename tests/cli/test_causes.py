"""A first finding names only a cause that an experiment bears out, at any size."""

import numpy as np
import pytest
from support import hiplens, kinds, run, run_one, sets, write

pytestmark = pytest.mark.emu

KERNEL = """
    #include <hip/hip_runtime.h>
    enum { RIGHT, TIE, LATE_ROWS, FLOOR, COLLIDE, SPILL, CLEAR, NEXT_PAGE };
    __global__ void k(const float *x, const int *page, float *y, int rows, int cols, int fault) {
        __shared__ float total;
        int row = blockIdx.x, col = threadIdx.x, at = row * cols + col;
        if (blockIdx.y) {
            if (fault == CLEAR && col < cols) atomicAdd(&y[at], 0);
            return;
        }
        if (!col) total = 0;
        __syncthreads();
        if (fault == COLLIDE) total += col;
        if (col >= cols && fault != SPILL) return;
        float v = x[page[row] * cols + (col + (fault == NEXT_PAGE ? col * col : 0)) % cols];
        if (fault == NEXT_PAGE) v = v * v + 9;
        if (fault == TIE && v > 0.4f && v < 0.6f) v += __sinf(col) + 2;
        if (fault == LATE_ROWS && row >= 4) v += __sinf(at) + 2;
        if (fault == FLOOR && v < -20) v = __sinf(at);
        y[at] = v;
    }
    """
REFERENCE = """
    __global__ void r(const double *x, const double *page, double *y, int cols) {
        y[blockIdx.x * cols + threadIdx.x] = x[int(page[blockIdx.x]) * cols + threadIdx.x];
    }
    """
CONFIG = """
    params: {rows: 6, cols: 40, fault: {value: 0, size: false}}
    inputs:
      page: {type: i32, shape: [rows], generator: expr flat % 6}
      x: {type: f32, shape: [6, cols], generator: normal 0 1}
    outputs:
      y: {type: f32, shape: [rows, cols]}
    kernel:
      {source: k.hip, entry: k, block: [64], grid: [rows, 2], args: [x, page, y, rows, cols, fault]}
    reference: {source: r.hip, entry: r, block: [cols], grid: [rows], args: [x, page, y, cols]}
    """
RIGHT, TIE, LATE_ROWS, FLOOR, COLLIDE, SPILL, CLEAR, NEXT_PAGE = range(8)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    write(folder / "k.hip", KERNEL)
    write(folder / "r.hip", REFERENCE)
    return write(folder / "k.yaml", CONFIG)


def result_of(config, fault, *more, status=1, **settings):
    options = sets(fault=fault, **settings)
    return run_one(config, "--device", "emu", *options, *more, status=status)


def test_errors_that_move_with_the_seed_get_no_region(config):
    (finding,) = result_of(config, TIE)["findings"]
    assert finding["kind"] == "data-dependent" and finding["evidence"]["input"] == "x"
    assert "--trace" not in finding.get("next", ""), "it has just been traced"


def test_a_partial_tile_is_not_blamed_if_a_whole_one_fails_too(config):
    lead = result_of(config, LATE_ROWS)["findings"][0]
    assert lead["kind"] == "region" and "rows 4 to 5" in lead["message"]
    assert "tile" not in lead["message"]


def test_a_branch_for_large_values_is_not_called_cancellation(config):
    lead = result_of(config, FLOOR, x__generator="normal -30 1")["findings"][0]
    assert lead["kind"] == "data-dependent" and "mean 0 passes" in lead["message"]


def test_a_shared_sum_is_advised_an_atomic_and_not_a_barrier(config):
    message = result_of(config, COLLIDE, "--trace")["findings"][0]["message"]
    assert "atomic" in message and "__syncthreads" not in message


def test_a_table_of_indices_does_not_end_the_experiments(config):
    assert kinds(result_of(config, NEXT_PAGE))[0] == "dependence"


@pytest.mark.parametrize("rows", [6, 1500])
def test_an_overrun_has_its_line_at_any_size(config, rows):
    (finding,) = result_of(config, SPILL, rows=rows)["findings"]
    assert finding["kind"] == "overrun"
    assert "y[at] = v" in (config.parent / "k.hip").read_text().splitlines()[finding["line"] - 1]


def test_a_large_pass_is_traced_at_smaller_sizes(config, monkeypatch):
    monkeypatch.delenv("HIPLENS_AUTO_TRACE", raising=False)
    result = result_of(config, CLEAR, status=0, rows=20_000)
    race = result["findings"][0]
    assert race["kind"] == "race" and race["warning"]
    assert race["message"].startswith("In a smaller case, with rows=")
    assert "of 40,000 blocks) of this case, and all of a smaller one" in result["partial_trace"]
    assert "race" in hiplens(*race["next"].split()[1:], status=1).stdout


@pytest.mark.parametrize(("want", "named"), [(16, True), (17, False)])
def test_flushing_is_named_only_if_it_is_the_cause(tmp_path, want, named):
    np.save(tmp_path / "y.npy", np.full(64, want, np.float32))
    source = """
        using Half4 = _Float16 __attribute__((ext_vector_type(4)));
        using Float4 = float __attribute__((ext_vector_type(4)));
        __global__ void k(const float *x, float *y) {
            Half4 tiny = _Float16(*x * 0x1p-15f), big = _Float16(*x * 0x1p15f);
            Float4 sums = __builtin_amdgcn_mfma_f32_16x16x16f16(tiny, big, Float4(0), 0, 0, 0);
            y[threadIdx.x] = sums[0];
        }
        """
    write(tmp_path / "k.hip", source)
    text = """
        inputs: {x: {type: f32, shape: [1], generator: ones}}
        outputs: {y: {type: f32, shape: [64], expected: y.npy}}
        kernel: {source: k.hip, entry: k, block: [64], grid: [1], args: [x, y]}
        """
    result = run_one(write(tmp_path / "k.yaml", text), "--device", "emu:gfx90a", status=1)
    assert (kinds(result)[0] == "flushed-subnormal") == named


def test_noise_does_not_excuse_rows_of_zeros(tmp_path):
    source = """
        #include <hip/hip_runtime.h>
        __global__ void k(const _Float16 *q, const _Float16 *k, const _Float16 *v, _Float16 *o,
                          float start) {
            float top = start, sum = 0, out = 0;
            for (int j = 0; j < 8; j++) {
                float s = 0;
                for (int d = 0; d < 64; d++) s += float(q[blockIdx.x * 64 + d]) * k[j * 64 + d];
                float next = fmaxf(top, s), keep = expf((top - next) / 8), p = expf((s - next) / 8);
                sum = sum * keep + p, out = out * keep + p * v[j * 64 + threadIdx.x], top = next;
            }
            o[blockIdx.x * 64 + threadIdx.x] = sum ? out / sum : 0;
        }
        """
    write(tmp_path / "k.hip", source)
    text = """
        extends: attention
        params: {batch: 1, heads: 1, queries: 2, keys: 8, start: 0.0}
        inputs: {q: {generator: normal 8 1}, k: {generator: normal -128 1}}
        kernel: {source: k.hip, entry: k, block: [64], grid: [2], args: [q, k, v, o, start]}
        sweep: {start: [-1e30, -5e4]}
        """
    right, wrong = run(write(tmp_path / "k.yaml", text), "--device", "emu", status=1)
    assert (right["verdict"], wrong["verdict"]) == ("pass", "fail")
    assert "stands for infinity" in wrong["findings"][0]["message"]


def test_a_clamp_on_both_sides_is_not_called_a_factor(tmp_path):
    np.save(tmp_path / "y.npy", np.arange(256) * 7.0 - 890)
    source = """
        #include <hiplens/formats.h>
        __global__ void k(hiplens::f8E5M2 *y) {
            hiplens::store(y, threadIdx.x, fminf(fmaxf(threadIdx.x * 7.f - 890, -448), 448));
        }
        """
    write(tmp_path / "k.hip", source)
    config = """
        outputs: {y: {type: f8E5M2, shape: [256], expected: y.npy}}
        kernel: {source: k.hip, entry: k, block: [256], grid: [1], args: [y]}
        """
    lead = run_one(write(tmp_path / "k.yaml", config), status=1)["findings"][0]
    assert "are -448 or 448" in lead["message"] and "clamp" in lead["message"]


def test_a_pass_says_where_its_bound_is_wider_than_the_output():
    """Every fifth query has scores near -8,000, which no 16-bit temporary could hold."""
    settings = {"q.generator": "expr dim == 0 and query % 5 == 2 ? -250 : sin(flat)"}
    settings["k.generator"] = "expr dim == 0 ? 256 : cos(flat)"
    options = ["attention", *sets(batch=1, heads=1, queries=10, **settings)]
    (finding,) = run_one(*options)["findings"]
    assert "About 20% of o would pass with almost any value" in finding["message"]
    assert run_one(*options, *sets(o__temporaries=0))["findings"] == []


def test_a_pass_is_labelled_with_the_sizes_that_ran(config):
    text = (
        f"extends: {config}\ncases: [{{rows: 2, cols: 8}}, {{name: wide, cols: 64}}, {{rows: 3}}]"
    )
    options = [write(config.parent / "sizes.yaml", text), "--device", "emu", *sets(cols=5)]
    labels = [line.split()[1] for line in hiplens("run", *options).stdout.splitlines()[:3]]
    assert labels == ["sizes:rows=2,cols=5", "sizes:wide,cols=5", "sizes:rows=3"]
    assert run(*options)[0]["case"] == "sizes:rows=2,cols=8"


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("gated_activation", {"x__generator": "special"}),
        (
            "fused_matmul",
            {"activation": "gelu_tanh", "a__generator": "special", "b__generator": "special"},
        ),
    ],
)
def test_a_reference_holds_at_the_ends_of_f64(name, settings):
    run_one(name, "--device", "emu", *sets(type="f64", **settings))
