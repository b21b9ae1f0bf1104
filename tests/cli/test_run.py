"""A user's own operation, from config to verdict."""

import json
import os
import resource
import shlex
import signal

import numpy as np
import pytest
from support import hiplens, kinds, run, run_one, sets, write

SOURCE = """
    #include <hip/hip_runtime.h>

    __global__ void reference(const double *x, double *y, int rows, int cols)
    {
        for (int i = 0; i < rows * cols; i++)
            y[i] = 2 * x[i];
    }

    // One kernel holds every fault, so that the tests share a compilation.
    __global__ void twice(float *x, float *y, int rows, int cols, int stride, int fault)
    {
        int row = blockIdx.x;
        for (int col = threadIdx.x; col < cols; col += blockDim.x) {
            int at = row * stride + col;
            bool chosen = row == 3 && col == 17;
            float value = 2 * x[at];
            if (fault == 1 && chosen)
                value += 0.001f;
            if (fault == 2 && col == cols - 1)
                continue;
            if (fault == 3 && chosen)
                value = __int_as_float(0x7fc00000);
            if (fault == 4 && chosen)
                y[rows * stride + 5] = 1;
            if (fault == 5 && chosen)
                y[row * stride + cols] = 1;
            if (fault == 6 && chosen)
                x[at] = 7;
            if (fault == 7)
                value = fmaxf(y[at], value);
            if (fault == 8 && chosen)
                y[1ll << 40] = 1;
            while (fault == 9 && *(volatile float *)x != 12345)
                continue;
            if (fault == 10 && chosen)
                printf("\\033[2Jhello from %d\\n", col);
            if (fault == 11 && chosen)
                y[-1] = x[-1];
            y[at] = value;
        }
    }
"""

CONFIG = """
    params: {rows: 5, cols: 40, stride: cols, fault: 0}
    inputs:
      x: {type: f32, shape: [rows, cols], strides: [stride, 1], generator: uniform -1 1}
    outputs:
      y: {type: f32, shape: [rows, cols], strides: [stride, 1]}
    reference:
      source: twice.hip
      entry: reference
      block: [1]
      grid: [1]
      args: [x, y, rows, cols]
    kernel:
      source: twice.hip
      entry: twice
      block: [32]
      grid: [rows]
      args: [x, y, rows, cols, stride, fault]
"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "my kernels é"
    write(folder / "twice.hip", SOURCE)
    return write(folder / "twice.yaml", CONFIG)


def test_a_right_kernel_passes_and_is_timed(config):
    result = json.loads(hiplens("run", config, "--json").stdout)
    assert (result["schema"], result["name"], result["verdict"]) == (1, "twice", "pass")
    assert result["params"] == {"rows": 5, "cols": 40, "stride": 40, "fault": 0}
    assert result["outputs"][0]["elements"] == 200
    assert result["findings"] == []
    assert result["timing"]["median_us"] > 0
    assert (result["timing"]["clock"] == "cpu") == result["device"].startswith("emu")


@pytest.mark.parametrize("stride", [40, 47, 1 << 26])
def test_one_wrong_element_is_located(config, stride):
    (y,) = run_one(config, *sets(fault=1, stride=stride), status=1)["outputs"]
    assert y["mismatches"] == 1
    assert y["first"]["index"] == y["worst"]["index"] == [3, 17]
    assert y["first"]["got"] - y["first"]["want"] == pytest.approx(0.001, rel=1e-3)


def test_a_failure_prints_places_a_map_and_a_command_that_repeats_it(config):
    text = hiplens("run", config, *sets(fault=2), status=1).stdout
    assert "5 of 200 wrong" in text
    assert "y[0, 39]  got unwritten" in text
    assert text.count("." * 39 + "U\n") == 5
    command = shlex.split(text.split("reproduce: ")[1])
    assert "5 of 200 wrong" in hiplens(*command[1:], status=1).stdout


def test_an_unexpected_nan_fails(config):
    (y,) = run_one(config, *sets(fault=3), status=1)["outputs"]
    assert (y["mismatches"], y["unwritten"], y["first"]["got"]) == (1, 0, "nan")


@pytest.mark.parametrize(
    ("fault", "stride", "kind", "words"),
    [
        (4, 40, "overrun", "6 past its end"),
        (5, 44, "overrun", "padding, 1 after y[3, 39]"),
        (5, 1 << 26, "overrun", "padding, 1 after y[3, 39]"),
        (11, 40, "overrun", "1 before its start"),
        (6, 44, "input-modified", "x[3, 17]"),
    ],
)
def test_a_stray_write_fails_though_every_value_is_right(config, fault, stride, kind, words):
    result = run_one(config, *sets(fault=fault, stride=stride), status=1)
    assert result["verdict"] == "fail"
    assert kinds(result)[0] == kind
    assert words in result["findings"][0]["message"]


def test_a_result_that_is_right_only_over_nan_fails(config):
    assert run_one(config, *sets(fault=7), status=1)["outputs"][0]["mismatches"] > 50


def test_a_crash_a_hang_and_a_compiler_error_cost_one_case_each(config):
    cases = write(
        config.with_name("faults.yaml"),
        """
        extends: twice.yaml
        cases: [{fault: 8}, {fault: 0}, {fault: 9}, {kernel.entry: missing}, {rows: 6}]
        """,
    )
    results = run(cases, "--timeout", 2, status=1)
    assert [r["verdict"] for r in results] == ["fault", "pass", "fault", "error", "pass"]
    assert "missing" in results[3]["reason"]


def test_what_a_kernel_prints_is_shown_once_and_as_text(config):
    text = hiplens("run", config, *sets(fault=10)).stdout
    assert text.count("hello from 17") == 1
    assert "\033" not in text


def test_a_compiler_error_has_its_line(config):
    broken = write(config.with_name("bad.hip"), SOURCE.replace("y[at] = value", "y[at] = valeu"))
    line = broken.read_text().splitlines().index("        y[at] = valeu;") + 1
    child = write(config.with_name("bad.yaml"), CONFIG.replace("twice.hip", "bad.hip"))
    result = run_one(child, status=2)
    assert (result["verdict"], result["line"]) == ("error", line)
    assert "valeu" in result["reason"]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("kernel.args=[x, y, rows]", "takes 6 arguments, and args gives 3"),
        ("kernel.args=[x, 4, rows, cols, stride, fault]", "needs a tensor, not 4"),
        ("kernel.args=[x, y, x, cols, stride, fault]", "needs a number, not the tensor x"),
        ("fault=3000000000", "cannot hold 3000000000"),
        ("fault=0.5", "needs a whole number"),
        ("y.type=f16", "points to f32, but y holds f16"),
    ],
)
def test_arguments_are_held_to_the_signature(config, setting, words):
    reason = run_one(config, "--set", setting, status=2)["reason"]
    assert words in reason
    assert "twice(float *, float *, int, int, int, int)" in reason


def test_a_reference_that_misses_an_element_is_blamed(config):
    result = run_one(config, "--set", "reference.args=[x, y, rows - 1, cols]", status=2)
    assert "in the reference: y[4, 0] is left unwritten" in result["reason"]


def test_dump_holds_logical_float64_tensors(config, tmp_path):
    run(config, *sets(fault=1, stride=50), "--dump", tmp_path, status=1)
    x, y, want = (np.load(tmp_path / f"{name}.npy") for name in ("x", "y", "y.expected"))
    assert x.dtype == np.float64 and x.shape == (5, 40)
    assert np.array_equal(want, 2 * x)
    assert np.argwhere(y != want).tolist() == [[3, 17]]


@pytest.mark.parametrize(
    ("action", "status"), [(signal.SIG_IGN, 2), (signal.SIG_DFL, -signal.SIGXFSZ)]
)
def test_a_dump_that_is_cut_short_leaves_the_last_one_whole(tmp_path, action, status):
    def limit():
        signal.signal(signal.SIGXFSZ, action)
        # Enough for the shared memory of a tensor, but not for a header as well.
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    np.save(tmp_path / "x.npy", np.ones(1024))
    config = write(
        tmp_path / "files.yaml",
        "outputs: {y: {type: f64, shape: [1024], got: x.npy, expected: x.npy}}",
    )
    earlier = write(tmp_path / "dump/y.npy", "earlier")
    done = hiplens("run", config, "--dump", earlier.parent, preexec_fn=limit, status=status)
    assert status < 0 or f"cannot write {earlier}: File too large" in done.stderr
    assert list(earlier.parent.iterdir()) == [earlier] and earlier.read_text() == "earlier"


def test_a_report_does_not_take_the_place_of_a_closed_stream(config, tmp_path):
    command = ["run", config, "--no-timing", "--csv", tmp_path / "r.csv"]
    done = hiplens(*command, preexec_fn=lambda: os.close(1), status=2)
    assert "cannot write to standard output" in done.stderr
    assert "PASS" not in (tmp_path / "r.csv").read_text()


def test_an_empty_tensor_passes(config):
    assert run_one(config, *sets(rows=0))["outputs"][0]["elements"] == 0


def test_a_case_that_cannot_fit_is_refused(config):
    result = run_one(config, *sets(rows=1 << 20, cols=1 << 22), status=2)
    assert "needs about" in result["reason"]


def test_an_unsupported_case_gives_its_rule_and_status_0(config):
    narrow = write(
        config.with_name("narrow.yaml"),
        """
        extends: twice.yaml
        kernel:
          requires: {cols < 32: one thread for each column}
        """,
    )
    result = run_one(narrow)
    assert result["verdict"] == "unsupported"
    assert "one thread for each column" in result["reason"]


@pytest.mark.parametrize("value", ["a[t] + b[t]", "~a[t]", "w[t]"])
def test_a_stray_write_of_what_lies_past_other_tensors_shows(tmp_path, value):
    source = f"""__global__ void k(const int *a, const int *b, int *c, const int *w)
        {{ int t = threadIdx.x; c[t] = t < 5 ? a[t] + b[t] : {value}; }}"""
    write(tmp_path / "k.hip", source)
    config = """
        extends: binary
        params: {shape: [5], type: i32}
        kernel:
          {source: k.hip, entry: k, block: [8], grid: [1], args: [a, b, c, w],
           workspace: {w: {type: i32, shape: [5]}}}
        """
    assert kinds(run_one(write(tmp_path / "k.yaml", config), status=1))[0] == "overrun"
