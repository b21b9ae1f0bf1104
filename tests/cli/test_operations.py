"""Holds every folder of kernels/ to the same checks.

An operation NAME brings its stored answers in tests/answers/NAME.json, its ready cases in
configs/NAME/, a subsection of hiplens-ops(7), and operations/NAME.yaml beside this file:

    faults:      # each, planted in a copy of the folder, must give wrong values
      - {file: NAME.hip, old: TEXT, new: TEXT, set: {KEY: VALUE}, kernel: NAME}
    impossible:  # each must be refused, with these words in the reason
      - {set: {KEY: VALUE}, says: WORDS}
"""

import json
import re
import shutil
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import FULL, ROOT, hiplens, run, run_one, sets

OPERATIONS = sorted(
    path.stem for path in ROOT.glob("kernels/*/*.yaml") if path.stem == path.parent.name
)
MANUAL = ROOT / "man/hiplens-ops.7"
DEVICES = [
    pytest.param(["--device", "emu:gfx90a"], id="gfx90a", marks=pytest.mark.emu),
    pytest.param(["--device", "emu:gfx1100"], id="gfx1100", marks=pytest.mark.emu),
    pytest.param([], id="gpu", marks=pytest.mark.gpu),
]


def shipped(operation):
    """The shipped names of an operation's ready configs."""
    return [f"{operation}/{path.stem}" for path in sorted(ROOT.glob(f"configs/{operation}/*.yaml"))]


def checks(operation):
    return yaml.safe_load((Path(__file__).parent / f"operations/{operation}.yaml").read_text())


def answers(operation):
    return json.loads((ROOT / f"tests/answers/{operation}.json").read_text())


def numbered(items_of):
    """One pytest parameter for each item of each operation."""
    return [
        pytest.param(operation, item, id=f"{operation}-{number}")
        for operation in OPERATIONS
        for number, item in enumerate(items_of(operation))
    ]


def options(settings):
    return sets(**{key: yaml_text(value) for key, value in settings.items()})


def yaml_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def not_passing(results, accepted=("pass",)):
    assert results
    return [
        (result["reproduce"], result["verdict"], result.get("reason") or result["findings"])
        for result in results
        if result["verdict"] not in accepted
    ]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_operation_brings_all_its_parts(operation):
    assert shipped(operation) and answers(operation)
    assert checks(operation)["faults"] and checks(operation)["impossible"]


@pytest.mark.parametrize(("operation", "answer"), numbered(answers))
def test_reference_matches_stored_answer(operation, answer, tmp_path):
    settings = dict(answer["params"])
    for name, values in answer["inputs"].items():
        np.save(tmp_path / f"{name}.npy", np.array(values))
        settings[f"{name}.generator"] = f"file {tmp_path / name}.npy"
    result = run_one(operation, *options(settings), "--dump", tmp_path / "dump")

    assert result["verdict"] == "pass"
    assert {output["name"] for output in result["outputs"]} == set(answer["outputs"])
    for name, values in answer["outputs"].items():
        expected = np.load(tmp_path / f"dump/{name}.expected.npy")
        assert expected.shape == np.shape(values)
        np.testing.assert_allclose(expected, values, rtol=1e-12, atol=1e-14, err_msg=name)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_shipped_configs_pass(operation, device):
    """Each emulated target takes a fifth of the cases, unless HIPLENS_TEST_FULL is set."""
    share = [] if FULL or not device else ["--shard", f"{int('emu:gfx90a' in device)}/5"]
    assert not not_passing(run(operation, *shipped(operation), *device, *share, status=None))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_kernel_passes_where_it_is_supported(operation, device):
    """On one emulated target it is traced too, and must get no finding."""
    trace = ["--trace"] * (FULL and bool(device) or "emu:gfx90a" in device)
    results = run(operation, "--kernel", "all", *device, *trace, status=None)
    assert not not_passing(results, accepted=("pass", "unsupported"))
    assert not [finding for result in results for finding in result["findings"]]


@pytest.mark.parametrize(("arch", "compiler"), [("gfx90a", "hipcc"), ("sm_90", "nvcc")])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_compiles_for_a_real_gpu(operation, arch, compiler):
    """HIPLENS_TEST_FULL=1 adds every ready config, which takes minutes."""
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    configs = shipped(operation) if FULL else []
    done = hiplens("compile", operation, *configs, "--arch", arch, "--json")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert {record["verdict"] for record in records} == {"compiled"}
    assert all(entry["registers"] > 0 for record in records for entry in record["entries"])


@pytest.mark.parametrize("operation", OPERATIONS)
def test_no_tolerance_is_set_by_hand(operation):
    for path in [*ROOT.glob(f"kernels/{operation}/*.yaml"), *ROOT.glob(f"configs/{operation}/*")]:
        for tolerance in re.findall(r"^[^#\n]*tolerance\b(.*)", path.read_text(), re.MULTILINE):
            assert tolerance == ": {steps: 1, when: quantized}", path


@pytest.mark.parametrize(("operation", "fault"), numbered(lambda name: checks(name)["faults"]))
def test_planted_fault_fails(operation, fault, tmp_path):
    folder = shutil.copytree(ROOT / "kernels" / operation, tmp_path / operation)
    source = folder / fault["file"]
    text = source.read_text()
    assert text.count(fault["old"]) == 1
    source.chmod(0o644)
    source.write_text(text.replace(fault["old"], fault["new"]))

    kernel = ["--kernel", fault["kernel"]] if "kernel" in fault else []
    config = folder / f"{operation}.yaml"
    result = run_one(config, *options(fault.get("set", {})), *kernel, status=1)
    assert result["verdict"] == "fail"
    assert any(output["mismatches"] for output in result["outputs"])


@pytest.mark.parametrize(("operation", "case"), numbered(lambda name: checks(name)["impossible"]))
def test_impossible_case_says_why(operation, case):
    result = run_one(operation, *options(case["set"]), status=2)
    assert result["verdict"] == "error"
    assert case["says"] in result["reason"]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_manual_has_the_real_params_and_tensors(operation):
    sections = re.split(r"^\.S[sh] (.*)\n", MANUAL.read_text(), flags=re.MULTILINE)
    section = sections[sections.index(operation) + 1]
    listed = json.loads(hiplens("list", "--json", operation).stdout)
    written = yaml.safe_load(Path(listed["path"]).read_text())

    items = "\n".join(re.findall(r"^\.It Cm .*", section, re.MULTILINE))
    assert sorted(re.findall(r"\bCm (\w+)", items)) == sorted(listed["params"])
    assert set(re.findall(r"\w+", " ".join(re.findall(r"\bVa (.*)", section)))) >= {
        *written["inputs"],
        *written["outputs"],
    }
    for name, choices in listed["choices"].items():
        if not name.endswith("type"):
            assert set(choices) <= set(re.findall(r"\w+", section)), name
    for name, param in written["params"].items():
        assert param["help"], name

    # An item gives one default for all its params, or one for each.
    for names, defaults in re.findall(r'^\.It (Cm .*) Pq "([^"]*)"', section, re.MULTILINE):
        try:
            stated = yaml.safe_load(f"[{defaults}]".replace("\\-", "-").replace("e-", ".0e-"))
        except yaml.YAMLError:
            continue  # prose
        for name, default in zip(re.findall(r"Cm (\w+)", names), cycle(stated)):
            if not isinstance(default, str) and not any(" " in str(word) for word in stated[1:]):
                assert listed["params"][name] == default, name
