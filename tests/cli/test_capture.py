"""hiplens capture: a program's launches as configs, and their replay."""

import os
import re
import shutil
import signal

import numpy as np
import pytest
import rocm
import yaml
from support import HIPLENS, hiplens, kinds, run, run_one, write

pytestmark = [pytest.mark.emu, rocm.needs_rocm]

EMU = ("--device", "emu:gfx90a")


def capture(out, *options, parts, status=0):
    return hiplens(
        "capture", *EMU, "--out", out, *options, "--", rocm.build(), *parts, status=status
    )


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def config_of(folder):
    return yaml.safe_load((folder / "launch.yaml").read_text())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    out = tmp_path_factory.mktemp("capture") / "out"
    parts = ["memory", "variables", "structs", "batches", "numbers", "cut"]
    return out, capture(out, parts=parts).stderr


def test_every_launch_is_saved_or_accounted_for(saved):
    out, said = saved
    assert names(out) == [
        *(f"000{number}-add-int" for number in (1, 2, 3)),
        "0004-weigh",
        "0005-scale_rows",
        "0006-add_batches",
        "0007-keep_numbers",
    ]
    assert names(out.parent) == ["out"]
    assert "cannot save a launch of count: no argument of it points to a buffer" in said
    assert "cannot save a launch of count: its grid is not made of whole blocks" in said
    assert re.search(r"saved 7 launches \(.*\), and left out 2\n", said)
    assert said.endswith(f"try: hiplens run {out}\n")
    assert all("\ndevice: emu:gfx90a\n" in path.read_text() for path in out.glob("*/launch.yaml"))


def test_each_replays_somewhere_else(saved, tmp_path):
    moved = shutil.copytree(saved[0], tmp_path / "moved")
    assert [result["verdict"] for result in run(moved, *EMU)] == ["pass"] * 7


def test_the_arrays_are_what_the_program_had(saved):
    weigh = saved[0] / "0004-weigh"
    assert np.load(weigh / "arg1.npy").tolist() == list(range(8))
    assert np.array_equal(
        np.load(weigh / "arg1.after.npy"), np.arange(8) * ([2, 3, 5, 7] * 2) + 105
    )
    assert np.load(saved[0] / "0003-add-int/arg1.after.npy").tolist() == [43] + [3] * 255
    kernel = config_of(saved[0] / "0005-scale_rows")["kernel"]
    assert (kernel["block"], kernel["grid"]) == ([64, 1, 1], [1, 2, 1])
    assert kernel["args"][2:] == ["arg1_8 + 2", "arg1_16 + 20", -3, 1 << 40]
    numbers = config_of(saved[0] / "0007-keep_numbers")
    assert list(numbers["inputs"]) == ["arg2"] and numbers["inputs"]["arg2"]["type"] == "f32"
    assert numbers["kernel"]["args"][2:4] == [None, 0.1]


def test_a_replay_can_fail(saved, tmp_path):
    batches = shutil.copytree(saved[0] / "0006-add_batches", tmp_path / "batches")
    after = np.load(batches / "buffer3.after.npy")
    assert after.tolist() == [*range(6), *range(8, 72)]
    after[9] += 1
    np.save(batches / "buffer3.after.npy", after)
    outputs = run_one(batches, *EMU, status=1)["outputs"]
    assert {output["name"]: output["mismatches"] for output in outputs} == {
        "arg1": 0,
        "buffer2": 0,
        "buffer3": 1,
    }


def test_a_capture_replays_on_the_runtime_with_its_variables(saved):
    done = hiplens(
        "exec",
        HIPLENS,
        "run",
        "--device",
        "hip",
        "--repeat",
        "2",
        "--no-timing",
        saved[0] / "0004-weigh",
        env=rocm.environment(),
    )
    assert done.stdout.startswith("PASS") and " hip:0 " in done.stdout


def test_a_capture_takes_a_reference(saved, tmp_path):
    write(
        tmp_path / "plus3.py",
        """
        import sys, numpy
        numpy.save(f"{sys.argv[1]}/arg1.npy", numpy.array([43] + [3] * 254 + [4]))
        """,
    )
    config = write(
        tmp_path / "checked.yaml",
        f"""
        extends: {saved[0]}/0003-add-int/launch.yaml
        outputs: {{arg1: {{expected: null}}}}
        reference: {{command: [/usr/bin/python3, plus3.py]}}
        """,
    )
    assert run_one(config, *EMU, status=1)["outputs"][0]["mismatches"] == 1


@pytest.mark.parametrize("name", ["arg1.npy", "arg1.after.npy", "kernel.hsaco", "launch.yaml"])
@pytest.mark.parametrize("damage", ["cut", "head", "gone"])
def test_a_damaged_capture_is_an_error_that_names_the_file(saved, tmp_path, name, damage):
    file = shutil.copytree(saved[0] / "0004-weigh", tmp_path / "weigh") / name
    whole = file.read_bytes()
    file.unlink()
    if damage != "gone":
        file.write_bytes(whole[:-9] if damage == "cut" else b"\xff" * 12 + whole[12:])
    assert name in hiplens("run", *EMU, tmp_path / "weigh/launch.yaml", status=2).stderr


def test_the_count_limit_and_match(tmp_path):
    done = capture(
        tmp_path / "out", "--max-count", 2, "--match", "^add<", parts=["structs", "streams"]
    )
    assert names(tmp_path / "out") == ["0001-add-int", "0002-add-int"]
    assert done.stderr.count("the limit of 2 captures is reached") == 1
    assert "and left out 3\n" in done.stderr and "streams done" in done.stdout


def test_the_size_limit(saved, tmp_path):
    def size(folder):
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    limit = int(2.5 * size(saved[0] / "0003-add-int"))
    done = capture(tmp_path / "out", "--max-size", limit / 2**20, parts=["streams"])
    assert len(names(tmp_path / "out")) == 2 and size(tmp_path / "out") <= limit
    assert done.stderr.count("a launch of add<int> does not fit in the limit of") == 1
    assert "streams done" in done.stdout


def test_a_launch_that_faults_is_saved_and_faults_again(tmp_path):
    done = capture(tmp_path / "out", parts=["stray"], status=128 + signal.SIGABRT)
    assert "a launch of add<int> did not finish" in done.stderr
    result = run_one(tmp_path / "out", *EMU, "--trace", status=1)
    assert result["name"].endswith("-unfinished") and kinds(result) == ["out-of-bounds"]


def test_a_launch_that_is_half_written_is_left_out(tmp_path):
    """The script leaves what a worker does when the program's end stops it."""
    script = "mkdir .hiplens-0001-add && echo half >.hiplens-0001-add/arg1.npy"
    done = hiplens("capture", *EMU, "--out", ".", "sh", "-c", script, cwd=tmp_path, status=2)
    assert "0001-add was being written" in done.stderr and not names(tmp_path)


def test_a_launch_travels_as_a_bundle_and_needs_no_device(saved, tmp_path):
    copy = shutil.copytree(saved[0] / "0004-weigh", tmp_path / "launch")
    unset = os.environ | {"HIPLENS_DEVICE": ""}
    assert run_one(copy, "--bundle", tmp_path / "launch.tar", env=unset)["device"] == "emu:gfx90a"
    shutil.rmtree(copy)
    assert run_one(tmp_path / "launch.tar")["verdict"] == "pass"


def test_the_path_for_a_real_gpu_needs_nothing_of_the_stand_in(tmp_path):
    """The inner hiplens sees /dev/kfd, and so does just what it would do on a real GPU."""
    inner = [HIPLENS, "capture", "--device", "hip", "--out", tmp_path / "out", rocm.build()]
    assert "saved 1 launch " in hiplens("exec", *inner, "structs").stderr
    assert run_one(tmp_path / "out", *EMU)["verdict"] == "pass"


def test_refusals(tmp_path):
    write(tmp_path / "used/mine", "kept")
    for arguments, message in [
        (["true"], "capture needs --out DIR"),
        (["--out", "used", "true"], "used is not empty"),
        (["--out", "used/mine/below", "true"], "cannot write to used/mine/below"),
        (["--out", "new", "--match", "(", "true"], "--match: "),
        (["--out", "new", "--device", "cuda", "true"], "cannot capture on 'cuda'"),
        (["--out", "new", "true"], "the program did not start an HSA runtime"),
        (
            ["--out", "new", "--match", "x{9}", rocm.build(), "structs"],
            "no kernel that --match fits",
        ),
    ]:
        assert message in hiplens("capture", *EMU, *arguments, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "used/mine").read_text() == "kept" and not names(tmp_path / "new")
