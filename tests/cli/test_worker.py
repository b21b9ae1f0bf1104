"""Whatever becomes of the worker, hiplens says so, goes on, and leaves nothing behind."""

import contextlib
import json
import os
import random
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from kernel_files import sevens
from support import HIPLENS, hiplens, run, run_one, until, write

FOREVER = "*y = 1; while (*(volatile double *)y == 1) {}"


class Watched:
    """A run whose processes are known by the TMPDIR that they inherit."""

    def __init__(self, folder, *arguments):
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        self.process = subprocess.Popen(
            [HIPLENS, *map(str, arguments), "--json"],
            env=os.environ | {"TMPDIR": str(self.scratch)},
            stdout=subprocess.PIPE,
            text=True,
        )

    def processes(self):
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"TMPDIR={self.scratch}".encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "comm").read_text().strip()
        return found

    def worker(self):
        return next(pid for pid, name in self.processes().items() if name == "hiplens-worker")

    def results(self):
        output, _ = self.process.communicate(timeout=120)
        until(lambda: not self.processes())
        assert not list(self.scratch.iterdir())
        return [json.loads(line) for line in output.splitlines()]


@contextlib.contextmanager
def stuck_compiling(folder):
    """A run whose compiler is waiting on a header that is a pipe."""
    pipe = folder / "pipe.h"
    os.mkfifo(pipe)
    config = sevens(folder, '#define PIPE "pipe.h"\n#include PIPE\n')
    watched = Watched(folder, "run", config)

    def opened():
        with contextlib.suppress(OSError):
            return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)

    writer = until(opened)
    yield watched
    os.close(writer)


@pytest.mark.parametrize(
    ("sent", "said"), [(signal.SIGKILL, "killed (SIGKILL)"), (signal.SIGABRT, "crashed")]
)
def test_death_while_compiling_is_an_error(tmp_path, sent, said):
    with stuck_compiling(tmp_path) as watched:
        os.kill(watched.worker(), sent)
        (result,) = watched.results()
    assert result["verdict"] == "error"
    assert said in result["reason"]
    assert "while compiling" in result["reason"]


@pytest.mark.emu
def test_a_killed_compiler_is_no_reason_to_prune_the_source(tmp_path, monkeypatch):
    monkeypatch.setenv("HIPLENS_DEVICE", "emu")
    with stuck_compiling(tmp_path) as watched:
        parent = watched.worker()
        os.kill(int(Path(f"/proc/{parent}/task/{parent}/children").read_text()), signal.SIGKILL)
        (result,) = watched.results()
    assert "killed (SIGKILL) while compiling" in result["reason"]


def test_a_stalled_compiler_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setenv("HIPLENS_COMPILE_TIMEOUT", "0.5")
    os.mkfifo(tmp_path / "pipe.h")
    config = sevens(tmp_path, '#define PIPE "pipe.h"\n#include PIPE\n')
    (result,) = Watched(tmp_path, "run", config).results()
    assert result["verdict"] == "error"
    assert "gave up after 0.5 s of compiling" in result["reason"]
    assert "HIPLENS_COMPILE_TIMEOUT" in json.dumps(result)


def test_too_few_descriptors_are_not_blamed_on_the_install(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (9, 9))

    done = hiplens("run", sevens(tmp_path, ""), preexec_fn=limit, status=2)
    assert "Too many open files" in done.stderr and "ulimit" in done.stderr


def test_worker_and_compiler_die_with_hiplens(tmp_path):
    with stuck_compiling(tmp_path) as watched:
        assert len(watched.processes()) >= 4
        watched.process.kill()
        assert watched.results() == []


def test_hang_costs_one_case(tmp_path):
    top = {"params": {"n": 1}, "sweep": {"n": [2, 1]}}
    config = sevens(tmp_path, f"if (gridDim.x == 2) {{ {FOREVER} }}", grid=["n"], top=top)
    hung, after = Watched(tmp_path, "run", config, "--timeout", 1, "--no-timing").results()
    assert (hung["verdict"], after["verdict"]) == ("fault", "pass")
    assert "timed out after 1 s" in hung["reason"]


def test_fault_costs_one_case(tmp_path):
    top = {"params": {"n": 1}, "sweep": {"n": [2, 1]}}
    config = sevens(tmp_path, "if (gridDim.x == 2) y[1LL << 44] = 1;", grid=["n"], top=top)
    assert [result["verdict"] for result in run(config, status=1)] == ["fault", "pass"]


def test_printf_flood_is_cut_short(tmp_path):
    body = r'for (int i = 0; i < 2000; i++) printf("\033[2J %d %0900d\n", i, i);'
    done = hiplens("run", sevens(tmp_path, body))
    assert "PASS" in done.stdout
    assert len(done.stdout + done.stderr) < 200_000
    assert "\033" not in done.stdout + done.stderr


def test_endless_printing_times_out(tmp_path):
    body = r'*y = 1; while (*(volatile double *)y == 1) printf("again\n");'
    assert "timed out" in run_one(sevens(tmp_path, body), "--timeout", 0.5, status=1)["reason"]


def test_compiler_error_has_its_place(tmp_path):
    write(tmp_path / "broken.h", "// first line\nint a = undeclared;\n")
    reason = run_one(sevens(tmp_path, '#include "broken.h"\n'), status=2)["reason"]
    assert "broken.h:2" in reason
    assert "undeclared" in reason


@pytest.mark.emu
def test_an_error_inside_a_library_template_is_placed_at_its_use(tmp_path):
    write(
        tmp_path / "broken.h", "// first line\nstd::remove_cv<std::make_signed<float>::type> *a;\n"
    )
    config = sevens(tmp_path, '#include "broken.h"\n')
    assert "broken.h:2" in run_one(config, "--device", "emu", status=2)["reason"]


def test_timing_has_samples(tmp_path):
    timing = json.loads(hiplens("run", "--json", sevens(tmp_path)).stdout)["timing"]
    assert timing["samples"] >= 1
    assert timing["median_us"] > 0


def test_unknown_device(tmp_path):
    done = hiplens("run", sevens(tmp_path), "--device", "cudo", status=2)
    assert "did you mean 'cuda'" in done.stdout + done.stderr


@pytest.mark.parametrize("seed", range(2))
def test_a_worker_killed_at_any_moment_costs_only_its_case(tmp_path, seed):
    config = write(tmp_path / "c.yaml", "extends: softmax\nsweep: {seed: range(20)}")
    run("softmax")
    watched, chance = Watched(tmp_path, "run", config), random.Random(seed)
    # A device that cannot even start ends the whole run, so the first result is waited for.
    select.select([watched.process.stdout], [], [], 120)
    kills = 0
    while watched.process.poll() is None and kills < 6:
        time.sleep(chance.uniform(0, 0.12) * bool(kills))
        with contextlib.suppress(ProcessLookupError, StopIteration):
            if "hiplens-super" in watched.processes().values():
                os.kill(watched.worker(), signal.SIGKILL)
                kills += 1
    results = watched.results()
    lost = [result for result in results if result["verdict"] != "pass"]
    assert len(results) == 20 and kills and len(lost) <= kills
    assert all(r["verdict"] == "error" and "was killed" in r["reason"] for r in lost), lost
