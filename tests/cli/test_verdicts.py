"""Right kernels pass and wrong ones fail, a pass knows its power, and no advice hides a fault."""

import itertools
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import FULL, ROOT, hiplens, kinds, run, run_one, sets, write

KERNELS = Path(__file__).parent / "verdicts"
DROPPED_TERM, WRONG_COUNT, WRONG_CONSTANT, ONE_ELEMENT = 1, 2, 3, 4
TYPES = ["f16", "bf16", "f32"] if FULL else ["f16"]


def run_cases(folder, name, cases):
    """One result for each mapping of settings, on one of the configs in verdicts/."""
    config = {"extends": str(KERNELS / f"{name}.yaml"), "cases": cases}
    results = run(write(folder / f"{name}.yaml", yaml.safe_dump(config)), status=None)
    assert len(results) == len(cases)
    assert all(result["verdict"] in ("pass", "fail") for result in results), results[0]["details"]
    return results


def every(**choices):
    return [dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values())]


def own(name, *arguments, status=0, **settings):
    return run_one(KERNELS / f"{name}.yaml", *sets(**settings), *arguments, status=status)


def follow(command):
    """The result of a command that hiplens suggested."""
    return run_one(*shlex.split(command)[2:], status=None)


def loosens(finding):
    """Whether a finding's experiment keeps the case and changes its bound."""
    words = (".tolerance=", "kernel.compute=", "weight_type=")
    return any(word in finding.get("next", "").split(" --set ")[-1] for word in words)


# The bound.

RIGHT = {
    "rms": every(style=[0, 1, 2, 4, 5], shape=[[12, 1000], [1, 777], [40, 9]]),
    "layer": every(style=[0, 1, 2, 3, 4], shape=[[12, 1000], [1, 777], [40, 9]]),
    "softmax": every(style=[0, 1, 2, 3, 4], shape=[[12, 500], [1, 1000]]),
    "product": every(style=[0, 1, 2, 3], k=[3, 200]),
    "mean": every(style=[0, 1], shape=[[100, 1000], [1, 1004], [300, 49]]),
    "gate": every(**{"x.generator": ["normal 0 2", "uniform -16 16"]}),
    "activate": every(
        style=[0, 1],
        fn=["silu", "gelu", "elu", "leaky_relu"],
        **{"x.generator": ["normal 0 2", "normal 0 0.0002", "uniform -6 -2"]},
    ),
}


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_passes_however_it_rounds(tmp_path, name, kind):
    seeds = range(1, 13 if FULL else 2)
    cases = [case | {"type": kind, "seed": seed} for case in RIGHT[name] for seed in seeds]
    results = run_cases(tmp_path, name, cases)
    assert [result["case"] for result in results if result["verdict"] != "pass"] == []


def test_a_config_may_allow_no_temporaries(tmp_path):
    results = run_cases(tmp_path, "rms", every(style=[0, 1], **{"y.temporaries": [0]}))
    assert [result["verdict"] for result in results] == ["pass", "fail"]


@pytest.mark.parametrize("name", ["rms", "layer"])
def test_a_variance_over_n_minus_1_is_scaled_though_it_is_as_small_as_rounding(name):
    lead = own(name, status=1, fault=WRONG_COUNT)["findings"][0]
    assert lead["kind"] == "scaled" and "sqrt(1 - 1 / shape[1])" in lead["message"]
    assert not loosens(lead)


@pytest.mark.parametrize("compute", ["f16", "f8E5M2"])
def test_no_compute_type_leaves_a_bound_that_checks_nothing(tmp_path, compute):
    cases = every(gain=[1.0, 1.5, 1.05], shape=[[4, 4096]], **{"kernel.compute": [compute]})
    right, far, near = run_cases(tmp_path, "rms", cases)
    assert [r["verdict"] for r in (right, far, near)] == ["pass", "fail", "fail"]
    assert right["power"]["weak"] and right["power"]["relative_error"] < 0.05


def constant(folder, operation, value, **config):
    """A kernel that writes one number to all 256 elements of an f32 output."""
    write(folder / "k.hip", "__global__ void k(float *y, float v) { y[threadIdx.x] = v; }")
    output = "c" if operation == "matmul" else "y"
    kernel = {"source": "k.hip", "entry": "k", "block": [256], "grid": [1], "args": [output, value]}
    config = {"extends": operation, "kernel": kernel | config.pop("kernel", {})} | config
    return run_one(write(folder / "k.yaml", yaml.safe_dump(config)), status=None)


@pytest.mark.parametrize(("value", "verdict"), [(-7, "fail"), (0, "fail"), (65504, "pass")])
def test_a_sum_that_overflows_excuses_only_what_that_gives(tmp_path, value, verdict):
    large = {"generator": "uniform 30 60"}
    params = {"m": 16, "n": 16, "k": 64, "type": "f32"}
    result = constant(
        tmp_path,
        "matmul",
        value,
        params=params,
        inputs={"a": large, "b": large},
        kernel={"compute": "f16"},
    )
    assert result["verdict"] == verdict
    if verdict == "pass":
        assert kinds(result) == ["weak-test"] and result["power"]["relative_error"] is None


@pytest.mark.parametrize(("value", "verdict"), [(-7, "fail"), (0, "pass")])
def test_a_divisor_that_overflows_excuses_no_large_result(tmp_path, value, verdict):
    params = {"shape": [4, 64], "type": "f32"}
    result = constant(
        tmp_path, "rms_norm", value, params=params, inputs={"x": {"generator": "normal 0 1e30"}}
    )
    assert result["verdict"] == verdict
    assert ("weak-test" in kinds(result)) == (verdict == "pass")


@pytest.mark.parametrize(("other", "verdict"), [(-3e38, "pass"), (-3, "fail")])
def test_nan_for_infinity_is_excused_where_finite_terms_overflow(tmp_path, other, verdict):
    np.save(tmp_path / "x.npy", np.array([[other, other, np.inf]], dtype=np.float32))
    write(tmp_path / "k.hip", '__global__ void k(float *y) { *y = __builtin_nanf(""); }')
    config = """
        extends: reduce
        params: {shape: [1, 3], type: f32}
        inputs: {x: {generator: file x.npy}}
        kernel: {source: k.hip, entry: k, block: [1], grid: [1], args: [y]}
        """
    result = run_one(write(tmp_path / "k.yaml", config), status=None)
    assert (result["verdict"], result["outputs"][0]["excused"]) == (verdict, verdict == "pass")


def test_a_file_that_overflows_is_named_and_a_reference_of_nan_is_no_plain_pass(tmp_path):
    values = np.ones((2, 50), dtype=np.float32)
    values[:, 7] = 70000
    np.save(tmp_path / "x.npy", values)
    result = own("layer", shape=[2, 50], gain=3, x__generator=f"file {tmp_path}/x.npy")
    overflow, nan = (finding["message"] for finding in result["findings"])
    assert kinds(result) == ["weak-test"] * 2
    assert "2 values of" in overflow and "x.npy overflow f16" in overflow and "x[0, 7]" in overflow
    assert "NaN in 100% of y" in nan
    assert follow(result["power"]["next"])["verdict"] == "fail"


@pytest.mark.parametrize("reference", [np.rint, np.asarray])
def test_truncation_is_reported_under_a_tolerance_of_steps(tmp_path, reference):
    values = np.random.default_rng(1).uniform(-7, 7, 256).astype(np.float32)
    np.save(tmp_path / "x.npy", values)
    np.save(tmp_path / "q.npy", reference(values))
    source = """
        __global__ void k(float *x, signed char *q, bool cut)
        { q[threadIdx.x] = cut ? x[threadIdx.x] : rintf(x[threadIdx.x]); }
        """
    write(tmp_path / "k.hip", source)
    config = """
        params: {cut: true}
        sweep: {cut: [true, false]}
        inputs: {x: {type: f32, shape: [256], generator: file x.npy}}
        outputs: {q: {type: i8, shape: [256], expected: q.npy, tolerance: {steps: 1}}}
        kernel: {source: k.hip, entry: k, block: [256], grid: [1], args: [x, q, cut]}
        """
    assert [kinds(r) for r in run(write(tmp_path / "k.yaml", config))] == [["rounding-bias"], []]


# Power.

POWERS = {
    "rms": [{}, {"style": 1}, {"kernel.compute": "f16"}, {"shape": [40, 2000]}],
    "layer": [{}, {"y.tolerance": {"rtol": 0.01, "atol": 0.01}}],
    "softmax": [{}, {"y.tolerance": {"atol": 0.001}}, {"y.tolerance": {"steps": 2}}],
    "product": [{}, {"type": "f32"}, {"type": "bf16"}, {"type": "f32", "m": 1, "n": 1}],
    "mean": [{}],
}


@pytest.mark.parametrize("name", POWERS if FULL else ["layer", "product"])
def test_the_stated_error_is_caught_and_a_smaller_one_is_not(tmp_path, name):
    cases = POWERS[name] if FULL else POWERS[name][:2]
    stated = [result["power"]["relative_error"] for result in run_cases(tmp_path, name, cases)]
    shares = [1.15, -1.15, 0.7, -0.7]
    scaled = [
        c | {"gain": 1 + share * e} for c, e in zip(cases, stated, strict=True) for share in shares
    ]
    verdicts = [result["verdict"] for result in run_cases(tmp_path, name, scaled)]
    for number, case in enumerate(cases):
        more_up, more_down, *less = verdicts[4 * number : 4 * number + 4]
        assert more_up == more_down == "fail" and "pass" in less, (case, stated[number], verdicts)


POSITIVE = {"x.generator": "uniform 0.5 1"}
SUMS = {
    "product": every(k=[16, 500, 4097], m=[8]),
    "mean": [{"shape": [40, 50]}, {"shape": [4, 30000]} | POSITIVE, {"shape": [9, 60]} | POSITIVE],
    "rms": every(shape=[[12, 30], [12, 1000], [2, 50000]]),
    "layer": every(shape=[[12, 30], [12, 1000]]),
    "softmax": every(shape=[[12, 30], [40, 500]]),
}


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", SUMS if FULL else ["mean", "softmax"])
def test_a_dropped_term_is_caught_where_a_pass_says_so(tmp_path, name, kind):
    cases = [case | {"type": kind} for case in SUMS[name]]
    claims = [result["power"]["dropped_term"] for result in run_cases(tmp_path, name, cases)]
    dropped = run_cases(tmp_path, name, [case | {"fault": DROPPED_TERM} for case in cases])
    assert "caught" in claims
    for claim, result in zip(claims, dropped, strict=True):
        assert claim == "may-miss" or result["verdict"] == "fail", result["case"]


@pytest.mark.parametrize(
    ("name", "settings", "offer"),
    [
        ("mean", {"fn": "mean", "shape": [4, 30000], "x__generator": "uniform 0.5 1"}, "shape="),
        ("rms", {"shape": [2, 50000]}, "shape="),
        (
            "product",
            {"m": 2, "n": 8, "k": 9000}
            | {"a__generator": "uniform 0.5 1", "b__generator": "uniform 0.5 1"},
            "a.generator=exact",
        ),
        ("product", {"c__tolerance": "{atol: 2}"}, "c.tolerance=null"),
    ],
)
def test_a_weak_pass_offers_the_test_that_tells(name, settings, offer):
    power = own(name, **settings)["power"]
    assert power["weak"] and power["dropped_term"] == "may-miss" and offer in power["next"]
    assert follow(power["next"])["power"]["dropped_term"] == "caught"
    assert own(name, fault=DROPPED_TERM, **settings)["verdict"] == "pass"
    assert follow(f"{power['next']} --set fault={DROPPED_TERM}")["verdict"] == "fail"


def test_power_is_printed_for_a_pass_and_for_one_that_was_saved(tmp_path):
    config = KERNELS / "product.yaml"
    saved = write(tmp_path / "r.json", hiplens("run", config, "--json").stdout)
    (line,) = hiplens("run", config, "--no-timing").stdout.splitlines()
    assert line.endswith("768 elements  catches 0.033% error, a dropped term")
    assert "catches 0.033% error" in hiplens("report", saved).stdout
    assert "power" not in own("product", status=1, gain=2)


# Advice.


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("product", {"style": 4}),
        ("product", {"style": 5, "type": "f32"}),
        ("activate", {"fn": "tanh", "type": "f32"}),
    ],
)
def test_advice_fits_rounding_and_nothing_much_larger(name, settings):
    lead = own(name, status=1, **settings)["findings"][0]
    assert lead["kind"] == "precision" and loosens(lead)
    advised = follow(lead["next"])
    assert advised["verdict"] == "pass"
    worst = advised["outputs"][0]["worst"]
    assert abs(worst["got"] - worst["want"]) > 0.7 * worst["allowed"]


@pytest.mark.parametrize(("kind", "weights"), [("f16", "f16"), ("f16", "bf16"), ("f32", "f16")])
def test_an_operations_own_param_is_advised_first(kind, weights):
    entry = f"attention<hiplens::{kind}, hiplens::{weights}, 64>"
    settings = sets(type=kind, batch=1, heads=1, queries=16, keys=200, kernel__entry=entry)
    result = run_one("attention", *settings, status=None)
    assert result["verdict"] == ("pass" if kind == weights else "fail")
    (finding,) = result["findings"]
    assert finding["kind"] == "precision" and f"weight_type={weights}" in finding["next"]
    assert kinds(follow(finding["next"])) == []


def assert_no_advice_hides(result):
    for finding in filter(loosens, result["findings"]):
        assert follow(finding["next"])["verdict"] != "pass", (result["case"], finding["message"])


SMALL_FAULTS = [{"gain": 1.004}, {"gain": 0.98}, {"fault": ONE_ELEMENT}]
FAULTY = {
    "rms": ([0, 1, 2], [DROPPED_TERM, WRONG_COUNT, WRONG_CONSTANT], {"shape": [12, 100]}),
    "layer": ([0, 2], [DROPPED_TERM, WRONG_COUNT, WRONG_CONSTANT], {"shape": [12, 100]}),
    "softmax": ([0, 2], [DROPPED_TERM, WRONG_CONSTANT], {"shape": [12, 100]}),
    "product": ([0, 1, 4], [DROPPED_TERM], {"m": 8}),
    "activate": ([0, 1], [WRONG_CONSTANT], {}),
}


@pytest.mark.parametrize("kind", ["f16", "f32"] if FULL else ["f16"])
@pytest.mark.parametrize("name", FAULTY if FULL else ["rms", "product"])
def test_no_advice_hides_a_small_fault_even_among_rounding(tmp_path, name, kind):
    styles, faults, settings = FAULTY[name]
    changes = every(fault=faults) + SMALL_FAULTS
    styles = styles if FULL else styles[-1:]
    cases = [c | settings | {"style": s, "type": kind} for s in styles for c in changes]
    for result in run_cases(tmp_path, name, cases):
        assert result["verdict"] == "fail", result["case"]
        assert_no_advice_hides(result)


def test_a_term_dropped_from_a_long_sum_is_not_called_precision():
    result = own("product", status=1, m=16, n=32, k=4097, fault=DROPPED_TERM)
    assert "precision" not in kinds(result)


# The sums in f16 are rounding, and do get advice.
BUGS = sorted({path.stem for path in ROOT.glob("configs/bugs/*.yaml")} - {"half-sums"})
NEAR_BUGS = ["dropped-tail", "missing-eps", "sample-variance"]


@pytest.mark.emu
@pytest.mark.parametrize("name", BUGS if FULL else NEAR_BUGS)
def test_no_advice_hides_a_shipped_bug(name):
    assert_no_advice_hides(run_one(f"bugs/{name}", "--device", "emu", status=None))


# Small faults in the shipped kernels: the operation, its file, the old text, the new, and settings.
MUTANTS = [
    ("rms_norm", "rms_norm.hip", "/ A(n)", "/ A(n - 1)", {"shape": [8, 300]}),
    ("attention", "attention.hip", "product * scale;", "product * scale * 1.02f;", {}),
    ("attention", "attention.hip", "total += weight", "total += j == 3 && !first ? 0 : weight", {}),
    ("rms_norm", "rms_norm.hip", "mean_square + eps", "mean_square + sqrt(eps)", {"type": "f32"}),
    ("layer_norm", "layer_norm.hip", "row.mean()", "row.mean() * n / (n - 1)", {}),
    ("layer_norm", "layer_norm.hip", "(mean) + eps)", "(mean)) + 1e-3f", {"affine": "true"}),
    ("layer_norm", "layer_norm.hip", "variance(mean)", "variance(mean * 0.9f)", {}),
    ("softmax", "softmax.hip", "exp(value - peak)", "exp2((value - peak) * 1.44f)", {}),
    ("softmax", "softmax.hip", "sum(itself)", "sum(itself) * 0.995f", {}),
    ("dot", "dot.hip", "i < length", "i < length - 1", {"type": "f32"}),
    ("dot", "dot.hip", "A sum = 0;", "A sum = 1e-4f;", {"type": "f32"}),
    ("matmul", "naive.hip", "int p = 0", "int p = 1", {"k": 2000, "m": 16, "n": 16}),
    ("matmul", "naive.hip", "Sum sum = 0", "Sum sum = 1e-3f", {"m": 16, "n": 16}),
]


@pytest.mark.parametrize("mutant", MUTANTS if FULL else MUTANTS[:2], ids=lambda mutant: mutant[3])
def test_no_advice_hides_a_small_fault_in_a_shipped_kernel(tmp_path, mutant):
    operation, file, old, new, settings = mutant
    folder = Path(shutil.copytree(ROOT / "kernels" / operation, tmp_path / operation))
    source = (folder / file).read_text()
    assert old in source
    (folder / file).write_text(source.replace(old, new, 1))
    kernel = ["--kernel", "naive"] if operation == "matmul" else []
    result = run_one(folder / f"{operation}.yaml", *kernel, *sets(**settings), status=1)
    assert "precision" not in kinds(result)
    assert_no_advice_hides(result)


def test_zeros_within_a_wide_bound_are_weak_and_not_put_down_to_truncation(tmp_path):
    np.save(tmp_path / "y.npy", np.linspace(30, 33, 256))
    write(tmp_path / "k.hip", "__global__ void k(float *y) { y[threadIdx.x] = 0; }")
    config = """
        outputs: {y: {type: f32, shape: [256], expected: y.npy, tolerance: {atol: 4000}}}
        kernel: {source: k.hip, entry: k, block: [256], grid: [1], args: [y]}
        """
    result = run_one(write(tmp_path / "k.yaml", config))
    said = {finding["kind"]: finding["message"] for finding in result["findings"]}
    assert "only zeros" in said["weak-test"]
    assert "more than a truncating conversion gives" in said["rounding-bias"]
