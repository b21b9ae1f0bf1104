"""hiplens exec: whole programs, on the real ROCm runtime and the simulated GPU."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import rocm
from support import HIPLENS, ROOT, hiplens, until, write

pytestmark = [pytest.mark.emu, rocm.needs_rocm]

PARTS = [
    "memory",
    "streams",
    "variables",
    "structs",
    "batches",
    "discards",
    "cut",
    "flags",
    "print",
]


@pytest.fixture(scope="module")
def program():
    return rocm.build()


def said(done):
    return " ".join(done.stderr.split())


def test_a_program_runs_and_gives_its_own_status(program):
    done = hiplens("exec", "--", program, *PARTS, "exit", status=7)
    lines = done.stdout.splitlines()
    assert re.fullmatch(r"gfx90a\S*, wave 64", lines[0])
    assert [line.split()[0] for line in lines if line.endswith(" done")] == PARTS
    assert "thread 1 of 2" in lines
    assert done.stderr == ""


def test_a_trace_of_a_right_program_is_clean(program):
    done = hiplens("exec", "--trace", program, *PARTS)
    assert done.stderr == "hiplens: the trace found no faults in 17 launches\n"


def test_a_trace_names_each_fault_once_by_kernel_and_line(program):
    done = hiplens("exec", "--trace", program, "faults", status=1)
    assert "faults done" in done.stdout, "the experiments must leave the program's memory alone"
    found = re.findall(r"^hiplens: (\S+) in (\S+), at \S*program.hip:(\d+)$", done.stderr, re.M)
    assert [(kind, kernel, int(line)) for kind, kernel, line in found] == [
        ("out-of-bounds", "add<float>", rocm.line_of("add")),
        ("race", "reverse", rocm.line_of("race: write")),
        ("missing-wait", "gather", rocm.line_of("no wait")),
        ("uninitialized", "half_written", rocm.line_of("unwritten")),
    ]
    assert "Thread 232 of block 3 reads 4 bytes past the end of the buffer of" in said(done)
    assert "argument 1, which is 4,000 bytes." in said(done)
    assert f"reads at program.hip:{rocm.line_of('race: read')}," in said(done)
    assert done.stderr.endswith("the trace found 4 faults in 6 launches\n")


def test_a_stray_access_is_a_memory_fault_as_on_a_gpu(program):
    done = hiplens("exec", program, "stray", status=128 + signal.SIGABRT)
    assert "Memory access fault by GPU" in done.stderr
    assert f"program.hip:{rocm.line_of('add')}:" in done.stderr
    assert "add<int> faulted: a read 0 bytes past the end of the buffer of" in done.stderr
    assert "argument 1, in thread 0 of block 4" in done.stderr


def test_an_assertion_ends_the_program(program):
    done = hiplens("exec", program, "assert", status=128 + signal.SIGABRT)
    assert f"program.hip:{rocm.line_of('assertion')}: " in done.stderr + done.stdout
    assert "hiplens: speak faulted: the kernel trapped" in done.stderr


def test_each_process_of_a_script_has_a_gpu(program, tmp_path):
    script = f"'{program}' variables >a & '{program}' structs >b; wait; cat a b -"
    long = tmp_path / ("folder" * 30)
    long.mkdir()
    environment = os.environ | {"TMPDIR": str(long), "HIP_VISIBLE_DEVICES": "5"}
    done = hiplens("exec", "sh", "-c", script, cwd=tmp_path, env=environment, input="typed\n")
    assert re.findall(r"\w+ done|typed", done.stdout) == ["variables done", "structs done", "typed"]
    assert not list(long.iterdir())


def test_a_script_cannot_hide_that_hiplens_failed(program):
    script = f"trap '' XFSZ; ulimit -f 9; '{program}' structs; true"
    done = hiplens("exec", "--trace", "sh", "-c", script, status=2)
    assert "the trace is incomplete" in done.stderr
    script = """read worker others </proc/$PPID/task/$PPID/children; kill $worker
        until grep -q ') Z' /proc/$worker/stat; do sleep 0.01; done"""
    assert "the worker ended before" in hiplens("exec", "sh", "-c", script, status=2).stderr


def test_a_signal_is_passed_on(tmp_path):
    script = "trap 'exit 9' TERM; touch ready; while :; do sleep 0.05; done"
    with subprocess.Popen([HIPLENS, "exec", "sh", "-c", script], cwd=tmp_path) as running:
        until((tmp_path / "ready").exists)
        running.terminate()
        assert running.wait(timeout=60) == 9


def test_a_hiplens_with_a_space_in_its_path_preloads(program, tmp_path):
    build, moved = Path(HIPLENS).parent.parent, tmp_path / "my tools"
    (moved / "bin").mkdir(parents=True)
    shutil.copy(HIPLENS, moved / "bin")
    shutil.copytree(build / "libexec", moved / "libexec")
    (moved / "share").symlink_to(build / "share")
    done = subprocess.run([moved / "bin/hiplens", "exec", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_target_comes_from_the_program(tmp_path):
    def bundling(*targets):
        marks = " ".join(f"hipv4-amdgcn-amd-amdhsa--{target}" for target in targets)
        topology = "$HIPLENS_SIMULATOR/topology/nodes/1/properties"
        path = write(tmp_path / "script", f"#!/bin/sh\n# {marks}\ngrep target {topology}\n")
        path.chmod(0o755)
        return path

    assert hiplens("exec", bundling("gfx803", "gfx1100")).stdout.split()[1] == "110000"
    assert hiplens("exec", bundling("gfx942:xnack-")).stdout.split()[1] == "90402"
    assert hiplens("exec", "--device", "emu:gfx908", bundling()).stdout.split()[1] == "90008"
    done = hiplens("exec", bundling("gfx803", "gfx906"), status=2)
    assert "has code for gfx803, gfx906, and none for a GPU that hiplens simulates" in done.stderr


def test_what_cannot_be_served_is_said(program):
    for arguments, message in [
        (["--device", "emu:gfx1030", program], "has code for gfx90a, and none for gfx1030"),
        (["--device", "cuda", program], "there is no simulated GPU 'cuda'"),
        (["./absent"], "there is no program './absent'"),
        (["env", "-u", "HSA_TOOLS_LIB", program, "structs"], "did not say that it had loaded"),
    ]:
        assert message in hiplens("exec", *arguments, status=2).stderr


def test_a_guessed_target_is_named_if_no_kernel_ran(program):
    done = hiplens("exec", "env", program, "exit", status=7)
    assert "failed before its first kernel. The GPU was a gfx90a" in done.stderr
    assert hiplens("exec", "env", program, "structs", "exit", status=7).stderr == ""


def test_a_target_that_the_runtime_does_not_know_is_said(program):
    done = hiplens("exec", "--device", "emu:gfx950", "env", program, status=None)
    if done.stdout.startswith("gfx950") or "hipErrorNoBinaryForGpu" in done.stderr:
        pytest.skip("this ROCm knows gfx950")
    assert done.returncode == 2 and "the program's ROCm does not accept a gfx950" in done.stderr


def test_the_manuals_example_prints_what_it_says(tmp_path):
    page = (ROOT / "man/hiplens-exec.7").read_text()
    shown = "".join(re.findall(r"^\.Bd -literal.*?\n(\$.*?)^\.Ed", page, re.M | re.S))
    compiling, *steps = re.split(r"^\$ ", shown, flags=re.M)[1:]
    assert compiling == "hipcc -g --offload-arch=gfx90a smooth.hip -o smooth\n" and len(steps) > 4
    source = ROOT / "configs/examples/smooth.hip"
    shutil.copy(source, tmp_path)
    (tmp_path / "smooth").symlink_to(rocm.build(source))
    environment = os.environ | {"PATH": f"{Path(HIPLENS).parent}:{os.environ['PATH']}"}
    options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
    for step in steps:
        command, _, expected = step.replace("\\e\n", "").partition("\n")
        done = subprocess.run(command, shell=True, stderr=subprocess.STDOUT, **options)
        assert done.returncode == bool(re.search("FAIL|out-of-bounds", expected)), done
        printed = " ".join(done.stdout.replace(f"{source.parent}/", "").split())
        for part in re.split(r"\n|\.\.\.", expected):
            assert " ".join(part.split()) in printed, done.stdout
