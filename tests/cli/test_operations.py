"""Holds every folder of kernels/ to the same checks.

An operation NAME brings its stored answers in tests/answers/NAME.json, its ready cases in
configs/NAME/, a subsection of hiplens-ops(7), and operations/NAME.yaml beside this file:

    faults:      # each, planted in a copy of the folder, must give wrong values
      - {file: NAME.hip, old: TEXT, new: TEXT, set: {KEY: VALUE}, kernel: NAME}
    impossible:  # each must be refused, with these words in the reason
      - {set: {KEY: VALUE}, says: WORDS}
    targets:     # optional: the kernels that run only where the architecture starts like this
      KERNEL: PREFIX
    cases:       # optional: the kernels that refuse the default case, and one that they take
      - {kernels: [KERNEL], set: {KEY: VALUE}}

Every other kernel must take the default case on every device.
"""

import functools
import json
import os
import random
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


@functools.cache
def architectures():
    listed = map(json.loads, hiplens("devices", "--json").stdout.splitlines())
    return {device["name"]: device.get("arch") for device in listed}


def own_cases(operation):
    """The settings that a kernel needs, for each that refuses the default case."""
    cases = checks(operation).get("cases", [])
    return {kernel: case["set"] for case in cases for kernel in case["kernels"]}


def foreign_kernels(operation, arch):
    targets = checks(operation).get("targets", {})
    return {kernel for kernel, prefix in targets.items() if not arch.startswith(prefix)}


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


def configs_on_devices():
    """Every config on a GPU and on an emulated target, or with HIPLENS_TEST_FULL on both of them.

    The targets take whole configs in turn, since the cases of one share their compiled code.
    """
    configs = [config for operation in OPERATIONS for config in shipped(operation)]
    for turn, config in enumerate(configs):
        for device in DEVICES if FULL else [DEVICES[turn % 2], DEVICES[2]]:
            yield pytest.param(
                config, *device.values, id=f"{config}-{device.id}", marks=device.marks
            )


@pytest.mark.parametrize(("config", "device"), list(configs_on_devices()))
def test_shipped_configs_pass(config, device):
    assert not not_passing(run(config, *device, status=None))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_kernel_passes_where_it_is_supported(operation, device):
    """On one emulated target it is traced too, and must get no finding."""
    trace = ["--trace"] * (FULL and bool(device) or "emu:gfx90a" in device)
    results = run(operation, "--kernel", "all", *device, *trace, status=None)
    assert not not_passing(results, accepted=("pass", "unsupported"))
    refused = {result["kernel"] for result in results if result["verdict"] == "unsupported"}
    arch = architectures()[results[0]["device"]]
    assert refused == set(own_cases(operation)) | foreign_kernels(operation, arch)
    assert not [finding for result in results for finding in result["findings"]]


FORMATS = [
    *["f16", "bf16", "f32", "f64", "f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ", "f8E8M0FNU"],
    *["f6E2M3FN", "f6E3M2FN", "f4E2M1FN", "pk_i4"],
    *[f"{sign}i{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)],
]
AUDIT_BUDGET = os.environ.get("HIPLENS_TEST_BUDGET", "10" if FULL else "3")


def kernels():
    """Each operation with each of its kernels; None for a lone one."""
    for operation in OPERATIONS:
        written = yaml.safe_load((ROOT / f"kernels/{operation}/{operation}.yaml").read_text())
        yield from ((operation, kernel) for kernel in written.get("kernels", [None]))


def audit_formats(operation, kernel, formats):
    """Yields what an audit finds wrong in each of the formats that the kernel's rules allow."""
    prefix = checks(operation).get("targets", {}).get(kernel, "")
    device = next((name for name, arch in architectures().items() if fits(arch, prefix)), None)
    if not device:
        pytest.skip(f"no {prefix} device")
    chosen = ["--kernel", kernel] * bool(kernel) + ["--device", device] * bool(prefix)
    for name in formats:
        case = [operation, *chosen, *options(own_cases(operation).get(kernel, {}) | {"type": name})]
        done = hiplens("audit", *case, "--budget", AUDIT_BUDGET, "--json", status=None)
        answer = json.loads(done.stdout.splitlines()[-1])
        # A rule is in a config, and a compiler's error in a source.
        if done.returncode == 2 and answer.get("file", ".yaml").endswith(".yaml"):
            continue
        errors = {family for family, counts in answer["coverage"].items() if counts["errors"]}
        yield [*not_passing([answer]), *answer["failures"], *(f"{name}: {e} error" for e in errors)]


def fits(arch, prefix):
    return arch and arch.startswith(prefix)


@pytest.mark.skipif(not FULL, reason="HIPLENS_TEST_FULL is not set")
@pytest.mark.parametrize(("operation", "kernel"), list(kernels()))
def test_an_audit_clears_every_kernel_in_every_format(operation, kernel):
    """HIPLENS_TEST_BUDGET gives the seconds for each format."""
    audits = list(audit_formats(operation, kernel, FORMATS))
    assert audits and not [fault for faults in audits for fault in faults]


def test_an_audit_clears_a_sampled_kernel_and_format():
    seed = 739977
    portable = [pair for pair in kernels() if pair[1] not in checks(pair[0]).get("targets", {})]
    formats = random.Random(seed).sample(FORMATS, len(FORMATS))
    assert next(audit_formats(*portable[seed % len(portable)], formats)) == []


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
