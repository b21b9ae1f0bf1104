"""What an audit finds, what it leaves alone, and what it only warns of."""

import json
import shlex

import numpy as np
import pytest
import yaml
from support import hiplens, sets, write

# `fault` chooses a mistake at run time, so that the tests share their compiled code.
SOURCE = """
    #include <hip/hip_runtime.h>

    template <typename T>
    __global__ void scale(const T *x, const T *gain, T *y, int rows, int cols, int groups, int ld,
                          bool negate, T factor, int fault)
    {
        for (int row = 0; row < rows; row++)
            for (int col = 0; col < cols; col++) {
                int group = fault == 1 ? row % groups : row / (rows / groups);
                T value = x[row * (fault == 2 ? cols : ld) + col];
                T weight = gain || fault == 3 ? ((const volatile T *)gain)[group] : 1;
                if (fault == 4 && negate && col == 40)
                    value = 0;
                if (fault == 5 && fabs(value) < 1e-3f)
                    value = 0;
                if (fault == 6 || fault == 7)
                    value = fmax(value, T(-100));
                if (fault == 7 && row == 0 && rows > 100)
                    continue;
                if (fault == 8 && isnan(value))
                    value = 0;
                if (fault == 11 ? value >= 2 : value > 2)
                    value += 100;
                if (fault == 9)
                    weight = fabs(weight);
                if (fault != 10)
                    weight *= factor;
                y[row * cols + col] = (negate ? -value : value) * weight;
            }
    }

    template <typename T> __global__ void sum(const T *x, T *y, int n, int dropped)
    {
        T total = 0;
        for (int i = 0; i < n; i++)
            total += i == dropped ? 0 : x[i];
        *y = total;
    }

    template <typename T>
    __global__ void extreme(const T *x, T *y, int rows, int cols, int sign, int skipped)
    {
        for (int row = 0; row < rows; row++) {
            T best = x[row * cols];
            for (int col = 1; col < cols; col++)
                if (col % 1024 != skipped && sign * x[row * cols + col] > sign * best)
                    best = x[row * cols + col];
            y[row] = best;
        }
    }

    template <typename T> __global__ void centre(const T *x, T *y, int n, bool one_pass)
    {
        T mean = 0, squares = 0;
        for (int i = 0; i < n; i++)
            mean += x[i] / n;
        for (int i = 0; i < n; i++)
            squares += (one_pass ? x[i] * x[i] : (x[i] - mean) * (x[i] - mean)) / n;
        for (int i = 0; i < n; i++)
            y[i] = (x[i] - mean) / sqrt(squares - one_pass * mean * mean + T(1e-5));
    }

    template <typename T, typename Index>
    __global__ void gather(const T *table, const Index *at, T *y, int n, int entries, int width)
    {
        for (int i = 0; i < n * width; i++)
            y[i] = table[int(at[i / width]) * width + i % width];
    }
"""


def launches(entry, args, reference_args=None):
    one = {"source": "k.hip", "block": [1], "grid": [1]}
    exact = entry.replace("float", "double").replace("int>", "double>")
    return {
        "reference": one | {"entry": exact, "args": reference_args or args},
        "kernel": one | {"entry": entry, "args": args},
    }


def tensor(shape, generator=None, **more):
    return {"type": "f32", "shape": shape} | ({"generator": generator} if generator else {}) | more


def fixed(value):
    return {"value": value, "size": False}


def scale(fault=0, passed=None, **params):
    """`passed` replaces some of the kernel's arguments."""
    names = ["x", "gain", "y", "rows", "cols", "groups", "ld", "negate", "factor"]
    defaults = {"rows": 2, "cols": 5, "groups": "rows", "ld": "cols", "negate": False}
    return {
        "params": defaults | {"gained": True, "factor": {"value": 1, "help": "of all"}} | params,
        "requires": {"rows % groups == 0 && ld >= cols && rows < 200 && cols < 70": "it is so"},
        "inputs": {
            "x": tensor(["rows", "cols"], "uniform -1 1", strides=["ld", 1]),
            "gain": tensor(["groups"], "uniform 0.5 1.5", when="gained"),
        },
        "outputs": {"y": tensor(["rows", "cols"], terms=2)},
    } | launches(
        "scale<float>",
        [*((passed or {}).get(name, name) for name in names), fault],
        [*("cols" if name == "ld" else name for name in names), 0],
    )


def values_only(fault):
    """The same with nothing to vary but the inputs."""
    params = {"rows": 2, "cols": 60, "groups": 2, "ld": 60, "negate": False, "gained": True}
    return scale(fault, **{name: fixed(value) for name, value in params.items()}, factor=fixed(1))


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    write(folder / "k.hip", SOURCE)

    def run(config, *arguments, status, text=False):
        path = write(folder / "k.yaml", yaml.safe_dump(config, sort_keys=False))
        arguments = [path, "--budget", 600, *arguments, *["--json"] * (not text)]
        done = hiplens("audit", *arguments, status=None)
        answer = done.stdout if text else json.loads(done.stdout.splitlines()[-1])
        assert done.returncode == status, answer
        return answer

    run.folder = folder
    return run


def tried(answer, key="failures"):
    return [lapse["tried"] for lapse in answer[key]]


def test_a_right_kernel_is_cleared_with_everything_varied(audit):
    answer = audit(scale(), status=0)
    assert (answer["warnings"], answer["not_varied"], answer["not_reached"]) == ([], {}, 0)
    options = answer["coverage"]["options"]
    assert set(options["detail"].split(", ")) == {"ld", "negate", "gained", "factor"}
    assert answer["coverage"]["mixed"]["ran"] > 50


def test_a_size_that_follows_another_is_varied_too(audit):
    assert tried(audit(scale(1, cols=fixed(5)), status=1))[0] == "rows = 6, groups = 3"


@pytest.mark.parametrize(("fault", "first"), [(2, "ld = 10"), (10, "factor = 3")])
def test_each_option_is_varied_alone(audit, fault, first):
    config = scale(fault, rows=fixed(2), groups=fixed(2), cols=fixed(5))
    assert first in tried(audit(config, status=1))


def test_options_meet_other_sizes(audit):
    (failure,) = audit(scale(4, rows=fixed(2), groups=fixed(2)), status=1)["failures"]
    assert failure["family"] == "mixed" and "negate = true" in failure["tried"]


@pytest.mark.parametrize(("fault", "first"), [(5, "x narrow"), (6, "x very wide"), (11, "exact")])
def test_each_input_is_varied_alone(audit, fault, first):
    assert tried(audit(values_only(fault), status=1))[0] == first


def test_it_goes_on_past_a_failure_and_each_can_be_reproduced(audit):
    failures = audit(scale(7, groups=fixed(1), cols=fixed(5)), status=1)["failures"]
    assert {"inputs", "sizes"} <= {failure["family"] for failure in failures}
    for failure in failures[:2]:
        hiplens(*shlex.split(failure["reproduce"])[1:], "--no-timing", status=1)


def test_non_finite_inputs_only_warn_unless_the_config_asks(audit):
    said = audit(values_only(8), status=0, text=True)
    assert "No failure" in said and "Only a warning, as the inputs have NaN" in said
    answer = audit(values_only(8) | {"audit_non_finite": True}, status=1)
    assert tried(answer) == ["special"] and not answer["warnings"]


def test_the_other_sign_of_a_positive_input_only_warns(audit):
    assert tried(audit(values_only(9), status=0), "warnings") == ["gain negative"]


def test_what_the_launch_never_sees_is_left_alone(audit):
    """The kernel also needs its gain, and takes one size for both the rows and the groups."""
    constants = {"cols": 5, "ld": 5, "negate": False, "factor": 1, "groups": "rows"}
    answer = audit(scale(3, constants, groups=2), status=0)
    assert set(answer["not_varied"]) == {*constants, "gained = false", "rows alone"}
    assert answer["not_varied"]["cols"] == "the launch never sees the change"


def test_a_switch_that_only_moves_another_param_is_not_seen(audit):
    config = scale(passed={"negate": False}, rows=fixed(2), cols=fixed(5), ld="negate ? 8 : 5")
    assert "negate" in audit(config, status=0)["not_varied"]


def test_a_size_that_only_moves_a_fraction_is_not_seen(audit):
    config = scale(passed={"cols": 5, "ld": 5}, rows=fixed(2), factor="1 / sqrt(cols)")
    assert "cols" in audit(config, status=0)["not_varied"]


def test_an_option_that_the_user_sets_is_kept(audit):
    answer = audit(scale(10, rows=fixed(2), cols=fixed(5)), *sets(factor=1), status=0)
    assert answer["not_varied"]["factor"] == "set for this run"


def test_shrinking_keeps_a_size_that_the_launch_never_sees(audit):
    config = scale(10, {"cols": 5, "ld": 5}, factor=2)
    path = write(audit.folder / "small.yaml", yaml.safe_dump(config))
    answer = json.loads(hiplens("shrink", path, "--json", status=1).stdout.splitlines()[-1])
    assert (answer["params"]["rows"], answer["params"]["cols"]) == (1, 5)


@pytest.mark.parametrize(("dropped", "status"), [(20000, 1), (-1, 0)])
def test_a_term_that_the_bound_would_hide_is_found(audit, dropped, status):
    config = {
        "inputs": {"x": tensor([60000], "uniform 0 1")},
        "outputs": {"y": tensor([1], terms=60000)},
    } | launches("sum<float>", ["x", "y", 60000, dropped], ["x", "y", 60000, -1])
    assert tried(audit(config, status=status)) == ["exact"] * status


def test_a_gross_error_is_found_however_wide_the_bound(audit):
    config = values_only(6)
    config["outputs"]["y"]["terms"] = 10**8
    assert "x very wide" in tried(audit(config, status=1))


@pytest.mark.parametrize("one_pass", [False, True])
def test_an_ill_conditioned_case_excuses_rounding_and_no_more(audit, one_pass):
    """With no magnitudes, an offset takes even the right kernel past its bound."""
    config = {
        "inputs": {"x": tensor([100], "normal 0 1")},
        "outputs": {"y": tensor([100])},
    } | launches("centre<float>", ["x", "y", 100, one_pass], ["x", "y", 100, False])
    answer = audit(config, status=int(one_pass))
    assert one_pass or "rounding" in answer["warnings"][0]["excuse"]


@pytest.mark.parametrize("generator", ["file at.npy", "integers 0 10"])
def test_fixed_indices_stay_in_range(audit, generator):
    np.save(audit.folder / "at.npy", np.array([9, 0, 4]))
    config = {
        "params": {"n": 3, "entries": 10, "width": 2},
        "requires": {"max(n, entries, width) < 20": "it is small"},
        "inputs": {
            "table": tensor(["entries", "width"], "uniform -1 1"),
            "at": tensor(["n"], generator, type="i32"),
        },
        "outputs": {"y": tensor(["n", "width"])},
    } | launches("gather<float, int>", ["table", "at", "y", "n", "entries", "width"])
    answer = audit(config, status=0)
    ranges = answer["coverage"]["sizes"]["detail"]
    if generator.startswith("file"):
        assert (set(answer["not_varied"]), ranges) == ({"n", "entries", "at"}, "width 2 to 17")
    else:
        assert "n 1 to 17, entries 10 to 17" in ranges


def test_a_stored_answer_fixes_everything(audit):
    np.save(audit.folder / "y.npy", np.array([7.0]))
    config = {
        "params": {"n": 7},
        "inputs": {"x": tensor(["n"], "uniform 1 1")},
        "outputs": {"y": tensor([1], expected="y.npy")},
        "kernel": launches("sum<float>", ["x", "y", "n", -1])["kernel"],
    }
    assert audit(config, status=0)["not_varied"] == dict.fromkeys("nx", "fixed by a file")


@pytest.mark.emu
def test_the_spare_bits_of_a_packed_output_are_no_part_of_the_result():
    hiplens("run", "broadcast", *sets(type="f4E2M1FN", shape=[3]), "--trace", "--no-timing")


def test_a_maximum_that_starts_too_high_needs_inputs_of_opposite_signs(tmp_path):
    source = """
        #include <hip/hip_runtime.h>
        __global__ void attend(const float *q, const float *k, const float *v, float *o, float top)
        {
            float sum = 0, out[64] = {};
            for (int key = 0; key < 8; key++) {
                float score = 0;
                for (int d = 0; d < 64; d++)
                    score += q[d] * k[key * 64 + d];
                float next = fmaxf(top, score);
                float kept = expf((top - next) / 8), weight = expf((score - next) / 8);
                sum = sum * kept + weight;
                for (int d = 0; d < 64; d++)
                    out[d] = out[d] * kept + weight * v[key * 64 + d];
                top = next;
            }
            for (int d = 0; d < 64; d++)
                o[d] = sum == 0 ? 0 : out[d] / sum;
        }
        """
    config = """
        extends: attention
        params: {batch: 1, heads: 1, queries: 1, keys: 8, type: f32}
        kernel: {source: k.hip, entry: attend, block: [1], grid: [1], args: [q, k, v, o, -5e4]}
        """
    write(tmp_path / "k.hip", source)
    arguments = ["audit", write(tmp_path / "k.yaml", config), "--budget", 600]
    assert "q negative offset, the others offset" in hiplens(*arguments, status=1).stdout
    hiplens(*arguments, "--set", "kernel.args=[q, k, v, o, -3e38]")


def extreme(shape, sign, skipped):
    rows = "rows" if "rows" in shape else 1
    return {
        "params": dict.fromkeys(shape, 3),
        "requires": {"cols < 5000": "it is so"},
        "inputs": {"x": tensor(shape, "normal 0 1")},
        "outputs": {"y": tensor([rows], tolerance="exact")},
    } | launches(
        "extreme<float>",
        ["x", "y", rows, "cols", sign, skipped],
        ["x", "y", rows, "cols", sign, -1],
    )


@pytest.mark.parametrize(
    ("shape", "sign", "skipped", "probe"),
    [
        (["rows", "cols"], 1, 700, "x diagonal 100, 1,025 long"),
        (["rows", "cols"], -1, 700, "x diagonal -100, 1,025 long"),
        (["cols"], 1, 1023, "x index, 4,096 long"),
        (["cols"], 1, 0, "x index, 4,097 long"),
    ],
)
def test_a_position_that_an_extreme_skips_is_found(audit, shape, sign, skipped, probe):
    assert probe in tried(audit(extreme(shape, sign, skipped), status=1))


def test_peaks_clear_an_extreme_that_skips_nothing(audit):
    assert audit(extreme(["rows", "cols"], 1, -1), status=0)["warnings"] == []


@pytest.mark.parametrize("cut", [True, False])
def test_a_finding_of_a_start_that_passes_is_a_warning(audit, cut):
    source = """
        template <typename T, typename Q> __global__ void quantise(const T *x, Q *q, bool cut)
        { for (int i = 0; i < 256; i++) q[i] = cut ? x[i] : rint(x[i]); }
        """
    write(audit.folder / "q.hip", source)
    one = {"source": "q.hip", "block": [1], "grid": [1]}
    config = {
        "inputs": {"x": tensor([256], "uniform 1 100")},
        "outputs": {"q": {"type": "i8", "shape": [256], "tolerance": {"steps": 1}}},
        "reference": one | {"entry": "quantise<double, double>", "args": ["x", "q", False]},
        "kernel": one | {"entry": "quantise<float, signed char>", "args": ["x", "q", cut]},
    }
    warnings = audit(config, "--budget", 1e-9, status=0)["warnings"]
    found = [(warning["tried"], warning["symptom"]) for warning in warnings]
    assert found == [("the starting case", "rounding-bias")] * cut
