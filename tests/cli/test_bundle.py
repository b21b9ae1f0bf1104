"""--bundle, and opening a bundle with the originals gone."""

import io
import json
import os
import resource
import shutil
import signal
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from sharing import write_twice
from support import FULL, TOOLS_PYTHON, hiplens, kinds, run, run_one, write

pytestmark = pytest.mark.emu

# Each header holds one factor of the answer, so that a pass needs them all.
KERNEL = """
#include <hip/hip_runtime.h>
#include "../common/up.h"
#include "{root}/far away/absolute.h"
#include <listed.h>
#include <from_database.h>
#include <from_flags.h>
#include <from_environment.h>
#include "linked.h"

__global__ void scale(const float *x, const float *b, float *y, int skipped)
{{
    int at = threadIdx.x;
    if (at != skipped)
        y[at] = UP * ABSOLUTE * LISTED * DATABASE * FLAGS * ENVIRONMENT * LINKED * FORCED * MACRO *
                x[at] + b[at];
}}
"""


def write_project(root):
    """Returns the options and the environment of a run whose files are all over `root`."""
    write(root / "project/src/scale.hip", KERNEL.format(root=root))
    for path, name in {
        "project/common/up.h": "UP",
        "far away/absolute.h": "ABSOLUTE",
        "home/include/listed.h": "LISTED",
        "project/generated/from_database.h": "DATABASE",
        "here/flags/from_flags.h": "FLAGS",
        "cpath/from_environment.h": "ENVIRONMENT",
        "store/real.h": "LINKED",
        "store/forced.h": "FORCED",
    }.items():
        write(root / path, f"#pragma once\n#define {name} 2\n")
    (root / "project/src/linked.h").symlink_to("../../store/real.h")
    (root / "project/tests").mkdir()
    (root / "project/tests/code").symlink_to(root / "project/src")
    (root / "unused").mkdir()
    command = f"hipcc -I../generated -DMACRO=2 @{root}/project/build/options -c ../src/scale.hip"
    entries = [
        {"directory": f"{root}/project/build", "file": "../src/scale.hip", "command": command},
        {"directory": "/", "file": "secret.cpp", "command": "c++ -DSECRET secret.cpp"},
    ]
    write(root / "project/build/compile_commands.json", json.dumps(entries))
    write(root / "project/build/options", f"-include {root}/store/forced.h\n")
    write(root / "project/tests/factor.py", "FACTOR = 2**9\n")
    write(
        root / "project/tests/reference.py",
        """
        import sys
        import numpy as np
        from factor import FACTOR
        x, b = (np.load(f"{sys.argv[1]}/{name}.npy") for name in "xb")
        np.save(f"{sys.argv[1]}/y.npy", FACTOR * x + b)
        """,
    )
    np.savez(root / "store/data.npz", first=np.zeros(8), second=np.arange(8.0) + 1)
    np.save(root / "here/bias.npy", np.arange(8.0) * 100)
    write(
        root / "base/base.yaml",
        f"""
        params: {{skipped: -1}}
        inputs:
          x: {{type: f32, shape: [8], generator: zeros}}
          b: {{type: f32, shape: [8], generator: zeros}}
        outputs:
          y: {{type: f32, shape: [8]}}
        reference: {{command: [{sys.executable}, ../project/tests/reference.py]}}
        """,
    )
    config = write(
        root / "project/tests/scale.yaml",
        f"""
        extends: {root}/base/base
        kernel:
          source: code/scale.hip
          entry: scale
          include: [~/include, ../../unused]
          flags: [-I, flags]
          block: [8]
          grid: [1]
          args: [x, b, y, skipped]
        cases:
          - {{x.generator: "file {root}/store/data.npz:second"}}
          - {{x.generator: "file {root}/store/data.npz:second", skipped: 5}}
        """,
    )
    options = [config, "--set", "b.generator=file bias.npy", "--device", "emu:gfx1100"]
    return options, os.environ | {"HOME": str(root / "home"), "CPATH": str(root / "cpath")}


def outcomes(results):
    return [(each["verdict"], each["device"], each["outputs"]) for each in results]


def test_a_bundle_reproduces_its_cases_with_the_originals_gone(tmp_path):
    root, bundle = tmp_path / "sender", tmp_path / "bug.tar"
    options, environment = write_project(root)
    sent = run(*options, "--bundle", bundle, status=1, env=environment, cwd=root / "here")
    assert [each["verdict"] for each in sent] == ["pass", "fail"]
    with tarfile.open(bundle) as tar:
        assert all(member.isfile() for member in tar)
        assert not [name for name in tar.getnames() if "bin/python" in name]
        source = tar.extractfile(f"files{root}/project/src/scale.hip").read()
        assert source == (root / "project/src/scale.hip").read_bytes()
    assert b"SECRET" not in bundle.read_bytes()
    shutil.rmtree(root)

    write(tmp_path / "scale.yaml", "the: receiver's own\n")
    assert outcomes(run(bundle, status=1, cwd=tmp_path)) == outcomes(sent)
    assert sorted(os.listdir(tmp_path)) == ["bug.tar", "scale.yaml"]
    assert "1 pass, 1 fail" in hiplens("report", bundle, status=1).stdout
    assert "2 of 2 cases valid" in hiplens("check", bundle).stdout
    assert [each["verdict"] for each in run(bundle, "--set", "skipped=-1")] == ["pass"] * 2


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A bundle whose case is unsupported, so that it opens without compiling."""
    folder = tmp_path_factory.mktemp("small")
    options = ["--device=emu:gfx942", "--trace", "--engine=machine", "--repeat=3", "--timeout=7"]
    run(write_twice(folder, supported=False), *options, "--bundle", folder / "small.tar")
    return folder / "small.tar"


def repack(bundle, path, *extra, **changes):
    """A copy with more members, and with the keys of its manifest or its result changed."""
    with tarfile.open(bundle) as old, tarfile.open(path, "w") as new:
        for member in old:
            data = old.extractfile(member).read()
            for key in {"hiplens-bundle.json": ["manifest"], "results.jsonl": ["result"]}.get(
                member.name, []
            ):
                data = json.dumps(json.loads(data) | changes.get(key, {})).encode()
            member.size = len(data)
            new.addfile(member, io.BytesIO(data))
        for name, attributes in extra:
            member = tarfile.TarInfo(name)
            for attribute, value in attributes.items():
                setattr(member, attribute, value)
            new.addfile(member)
    return path


def test_it_keeps_the_device_and_the_options_unless_others_are_given(small):
    again = run_one(small, env=os.environ | {"HIPLENS_DEVICE": "emu:gfx908"})
    assert again["device"] == "emu:gfx942"
    assert again["options"] == {"engine": "machine", "trace": True, "repeat": 3}
    other = run_one(small, "--device=emu:gfx1100", "--engine=auto")
    assert (other["device"], other["options"]) == ("emu:gfx1100", {"trace": True, "repeat": 3})
    for command in ("why", "profile", "shrink"):
        done = hiplens(command, small, "--json", status=None)
        assert json.loads(done.stdout.splitlines()[-1])["device"] == "emu:gfx942"


@pytest.mark.parametrize(
    ("device", "stand_in"),
    [
        ({"device": "hip:3", "arch": "gfx950", "wave": 64}, "emu:gfx950"),
        ({"device": "cuda:0", "arch": "sm_10", "wave": 32}, "emu:gfx1100"),
    ],
)
def test_the_emulator_stands_in_for_a_missing_gpu(small, tmp_path, device, stand_in):
    moved = repack(small, tmp_path / "gpu.tar", result=device | {"model": "Some GPU"})
    done = hiplens("run", "--json", moved)
    assert json.loads(done.stdout)["device"] == stand_in
    assert f"(Some GPU), which is not here, so it now runs on {stand_in}" in done.stderr


def test_what_would_leave_the_folder_is_refused(small, tmp_path):
    cache, outside = tmp_path / "deep/down/cache", tmp_path / "outside"
    outside.mkdir()
    link = {"type": tarfile.SYMTYPE, "linkname": str(outside)}
    bad = {
        "is an absolute path": {"extra": [(f"{outside}/escaped", {})]},
        "'files/../../../escaped' leads outside": {"extra": [("files/../../../escaped", {})]},
        "'door' is a link": {"extra": [("door", link), ("door/escaped", {})]},
        "'hard' is a link": {"extra": [("hard", link | {"type": tarfile.LNKTYPE})]},
        "'null' is a device": {"extra": [("null", {"type": tarfile.CHRTYPE})]},
        "'pipe' is a device or a pipe": {"extra": [("pipe", {"type": tarfile.FIFOTYPE})]},
        "cannot unpack 'results.jsonl'": {"extra": [("results.jsonl", {})]},
        "'/../../escaped' leads outside": {"manifest": {"folders": ["/../../escaped"]}},
        "'/../../..' leads outside": {"manifest": {"links": {"/door": "/../../.."}}},
        "'/../results.jsonl' leads": {"manifest": {"files": {"/../results.jsonl": {}}}},
        "format is newer": {"manifest": {"format": 2}},
    }
    for message, change in bad.items():
        path = repack(small, tmp_path / "bad.tar", *change.pop("extra", []), **change)
        done = hiplens("run", path, status=2, env=os.environ | {"XDG_CACHE_HOME": str(cache)})
        assert message in done.stderr
        assert "bad.tar" in done.stderr
    assert not list(tmp_path.rglob("escaped"))
    assert not os.listdir(cache / "hiplens/bundles")


def test_a_truncated_foreign_or_huge_file_gets_a_message(small, tmp_path):
    whole, cut = small.read_bytes(), tmp_path / "cut"
    with tarfile.open(small) as tar:
        last = tar.getmembers()[-1]
    for size in (100, 600, last.offset, last.offset + 9, last.offset_data + 9):
        cut.write_bytes(whole[:size])
        assert "truncated or damaged" in hiplens("run", cut, status=2).stderr
    with tarfile.open(cut, "w") as tar:
        tar.add(__file__, "test.py")
    assert "this is not a bundle" in hiplens("run", cut, status=2).stderr

    huge = tarfile.TarInfo("files/huge")
    huge.size = 5 << 30
    cut.write_bytes(whole[: last.offset] + huge.tobuf())
    assert "past the limit of 4.00 GiB" in hiplens("run", cut, status=2).stderr
    os.truncate(cut, 5 << 30)
    assert "past the limit of 4.00 GiB" in hiplens("run", cut, status=2).stderr


def test_writing_clobbers_nothing_and_leaves_no_half(small, tmp_path):
    config = write_twice(tmp_path, supported=False)
    bundle = Path(shutil.copy(small, tmp_path / "old.tar"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for option in ("--bundle", "--html"):
        for path in (config, tmp_path / "twice.hip"):
            assert "exists, and is not" in hiplens("run", config, option, path, status=2).stderr
        done = hiplens("run", config, option, tmp_path / "missing/new", status=2)
        assert "cannot write" in done.stderr
        assert not done.stdout
    assert "is being read" in hiplens("run", bundle, "--bundle", bundle, status=2).stderr

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    for option, path in (("--bundle", bundle), ("--html", tmp_path / "new.html")):
        done = hiplens("run", config, option, path, status=2, preexec_fn=fill_the_disk)
        assert f"cannot write {path}: File too large" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_data_past_the_limit_is_refused(tmp_path):
    config = write_twice(tmp_path, supported=False)
    np.save(tmp_path / "x.npy", np.zeros(40))
    os.truncate(tmp_path / "x.npy", 5 << 30)
    options = ["--set=x.generator=file x.npy", "--bundle=big.tar"]
    assert "the largest is" in hiplens("run", config, *options, status=2, cwd=tmp_path).stderr
    assert not (tmp_path / "big.tar").exists()


def test_an_edited_copy_is_kept_and_the_bundle_still_means_itself(small, tmp_path):
    packed = tmp_path / "again.tar.gz"
    run(small, "--bundle", packed)
    assert packed.read_bytes()[:2] == b"\x1f\x8b"
    config = Path(run_one(packed)["config"])
    config.write_text(config.read_text().replace("count: 40", "count: 7"))
    done = hiplens("run", "--json", packed)
    assert json.loads(done.stdout)["params"]["count"] == 40
    assert "Your edits to twice.yaml are not in the bundle" in done.stderr
    assert run_one(done.stderr.split()[-1])["params"]["count"] == 7


def test_a_kernel_that_does_not_compile_brings_its_reference(tmp_path):
    config = write_twice(tmp_path / "sender")
    write(tmp_path / "sender/broken.hip", "#error not yet\n")
    write(tmp_path / "sender/twice.hip", '#include "late.h"\n')
    write(tmp_path / "sender/late.h", "")
    options = ["--set=kernel.source=broken.hip", "--bundle=../broken.tar"]
    run(config, *options, status=2, cwd=config.parent)
    with tarfile.open(tmp_path / "broken.tar") as tar:
        names = {Path(name).name for name in tar.getnames()}
    assert names >= {"broken.hip", "twice.hip", "late.h"}


@pytest.mark.skipif(not FULL, reason="compiles more kernels")
def test_a_shipped_case_and_a_shrunk_one(tmp_path):
    hiplens("shrink", "bugs/last-column", "--bundle", tmp_path / "small.tar", status=1)
    saved = json.loads(hiplens("report", "--json", tmp_path / "small.tar", status=1).stdout)
    again = run_one(tmp_path / "small.tar", status=1)
    assert again["settings"]
    assert (again["outputs"], kinds(again)) == (saved["outputs"], kinds(saved))


@pytest.mark.tools
@pytest.mark.skipif(not FULL, reason="compiles more kernels")
def test_a_triton_kernel_brings_its_modules(tmp_path):
    config = write_twice(tmp_path / "sender")
    head = "import triton\nimport triton.language as tl\n"
    write(
        config.parent / "parts/double.py", head + "@triton.jit\ndef double(x):\n    return 2 * x\n"
    )
    body = """
from parts.double import double
@triton.jit
def twice(x, y, count):
    at = tl.arange(0, 64)
    tl.store(y + at, double(tl.load(x + at, at < count)), at < count)
"""
    write(config.parent / "twice.py", head + body)
    kernel = "kernel={source: twice.py, entry: twice, grid: [1], args: [x, y, count]}"
    environment = os.environ | {"HIPLENS_PYTHON": str(TOOLS_PYTHON)}
    run(config, "--set", kernel, "--bundle=../triton.tar", env=environment, cwd=config.parent)
    shutil.rmtree(config.parent)
    assert run_one(tmp_path / "triton.tar", env=environment)["verdict"] == "pass"
