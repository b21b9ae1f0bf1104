"""The command line: usage, check, list and devices."""

import json
import re

import pytest
from support import ROOT, hiplens, run, run_one, sets, write


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["rnu", "matmul"], "did you mean 'run'?"),
        (["run"], "usage: hiplens run PATH..."),
        (["run", "matmul", "--jsno"], "did you mean '--json'?"),
        (["run", "matmul", "--set", "m"], "--set m=64"),
        (["run", "matmul", "--set"], "--set takes KEY=VALUE"),
        (["run", "matmul", "--timeout", "soon"], "positive number"),
        (["run", "matmul", "--case", "none"], "no case has the id 'none'"),
        (["run", "matmul", "--device", "tpu"], "tpu"),
        (["run", "matmull"], "did you mean 'matmul'?"),
        (["check", "matmul", "--set", "alpah=2"], "did you mean 'alpha'?"),
        (["list", "--dump", "x"], "does not take --dump"),
        ([], "hiplens run"),
    ],
)
def test_misuse_is_explained(arguments, words):
    assert words in hiplens(*arguments, status=2).stderr


def test_check_compiles_nothing_and_places_errors(tmp_path):
    write(tmp_path / "k.hip", "this is not HIP")
    text = "extends: matmul\nkernel: {source: k.hip, entry: k, block: [1], grid: [%s], args: []}\n"
    assert "1 of 1 case valid" in hiplens("check", write(tmp_path / "a.yaml", text % "m")).stdout
    bad = write(tmp_path / "b.yaml", text % "3 / 2")
    assert re.search(r"b\.yaml:2:\d+: .*\n.*ceil", hiplens("check", bad, status=2).stderr)


def test_a_broken_file_does_not_stop_its_folder(tmp_path):
    write(tmp_path / "a.yaml", "params: [")
    write(tmp_path / "b.yaml", "extends: binary")
    assert [result["verdict"] for result in run(tmp_path, status=2)] == ["error", "pass"]


def test_cases_are_listed_and_chosen_by_id(tmp_path):
    config = write(tmp_path / "s.yaml", "extends: matmul\nsweep: {m: [3, 5], n: [2, 4, 6]}\n")
    assert json.loads(hiplens("list", config, "--json").stdout)["cases"] == 6
    ids = hiplens("list", config, "--cases").stdout.split()
    assert len(set(ids)) == 6
    result = run_one(config, "--case", ids[4])
    assert (result["case"], result["params"]["m"], result["params"]["n"]) == (ids[4], 5, 4)
    assert [r["params"]["n"] for r in run(config, *sets(m=7))] == [2, 4, 6]


def test_every_kernel_can_be_run():
    names = json.loads(hiplens("list", "matmul", "--json").stdout)["kernels"]
    assert {"naive", "tiled"} <= set(names)
    assert [result["kernel"] for result in run("matmul", "--kernel", "all")] == names


def test_devices_accounts_for_every_kind():
    listed = list(map(json.loads, hiplens("devices", "--json").stdout.splitlines()))
    assert {device["name"].split(":")[0] for device in listed} == {"hip", "cuda", "emu"}
    assert all(device["available"] or device["reason"] for device in listed)


def test_the_manual_has_exactly_the_real_commands_and_options():
    page = (ROOT / "man/hiplens.1").read_text()
    commands = re.findall(r"^hiplens ([a-z]+) ", hiplens("--help").stdout, re.M)
    assert set(re.findall(r"^\.It Cm ([a-z]+)", page, re.M)) == set(commands)
    helps = "".join(hiplens(command, "--help").stdout for command in commands)
    options = set(re.findall(r"^  --([a-z-]+)", helps, re.M))
    assert set(re.findall(r"^\.It Fl -([a-z-]+)", page, re.M)) == options
