"""A config's `device`, and saved results that are opened elsewhere."""

import json
import os

import pytest
from sharing import write_twice
from support import hiplens, run, run_one, write

pytestmark = pytest.mark.emu

NO_DEFAULT = {key: value for key, value in os.environ.items() if key != "HIPLENS_DEVICE"}


@pytest.fixture
def folder(tmp_path):
    write_twice(tmp_path, "device: emu:gfx1100\n", supported=False)
    write(tmp_path / "child.yaml", "extends: twice.yaml\n")
    write(tmp_path / "other.yaml", "extends: twice.yaml\ndevice: emu:gfx942\n")
    return tmp_path


def test_each_config_runs_on_its_device_unless_another_is_given(folder):
    def devices(*options, **variables):
        return [each["device"] for each in run(folder, *options, env=NO_DEFAULT | variables)]

    assert devices() == ["emu:gfx1100", "emu:gfx942", "emu:gfx1100"]
    assert devices(HIPLENS_DEVICE="emu:gfx908") == ["emu:gfx908"] * 3
    assert devices("--device", "emu:gfx90a", HIPLENS_DEVICE="emu:gfx908") == ["emu:gfx90a"] * 3


@pytest.mark.parametrize("command", ["why", "profile", "shrink", "audit", "tune", "step"])
def test_every_command_takes_the_configs_device(folder, command):
    done = hiplens(command, folder / "other.yaml", "--json", env=NO_DEFAULT, status=None)
    assert json.loads(done.stdout.splitlines()[0])["device"] == "emu:gfx942"


def test_check_compile_and_the_packages_server_take_it(folder):
    config = folder / "twice.yaml"
    for command in ("check", "compile"):
        done = hiplens(command, config, "--fail-unsupported", env=NO_DEFAULT, status=2)
        assert "unsupported on gfx1100" in done.stderr
    requests = [{"config": str(config)}, {"config": str(config), "device": "emu:gfx908"}]
    done = hiplens("serve", input="".join(json.dumps(r) + "\n" for r in requests), env=NO_DEFAULT)
    answers = map(json.loads, done.stdout.splitlines())
    assert [each["device"] for each in answers] == ["emu:gfx1100", "emu:gfx908"]


def test_a_bad_or_missing_device_is_blamed_on_its_line(folder):
    typo = write(folder / "typo.yaml", "extends: twice.yaml\ndevice: emu:gfx924\n")
    assert "typo.yaml:2:9: unknown device 'emu:gfx924'" in hiplens("check", typo, status=2).stderr
    gone = write(folder / "gone.yaml", "extends: twice.yaml\ndevice: hip:99\n")
    first, second = run(gone, folder / "other.yaml", env=NO_DEFAULT, status=2)
    assert (first["verdict"], first["line"], second["verdict"]) == ("error", 2, "unsupported")
    assert "--device" in first["reason"]
    assert "cannot be set" in run_one(folder / "twice.yaml", "--set=device=emu", status=2)["reason"]


def test_results_find_their_configs_after_the_folder_moves(tmp_path):
    configs = [write_twice(tmp_path / "old" / name, supported=False) for name in "ab"]
    write(tmp_path / "old/out/results.jsonl", hiplens("run", "--json", *configs).stdout)
    new = (tmp_path / "old").rename(tmp_path / "new")
    printed = hiplens("report", "--json", new / "out/results.jsonl").stdout.splitlines()
    assert [json.loads(line)["config"] for line in printed] == [
        str(new / name / "twice.yaml") for name in "ab"
    ]
