"""The GPU path: on a real GPU if there is one, and on ROCm's compilers with a mock runtime."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from kernel_files import echo, sevens
from support import hiplens, run, run_one, write

needs_rocm = pytest.mark.skipif(not shutil.which("hipcc"), reason="no ROCm")


def hip_entry(**options):
    return json.loads(hiplens("devices", "--json", status=None, **options).stdout.splitlines()[0])


@needs_rocm
@pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="there is an AMD GPU")
def test_real_runtime_finds_no_device():
    entry = hip_entry()
    assert not entry["available"]
    assert "finds no device" in entry["reason"]


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    """Options that run hiplens with mock_hip.c as the newest HIP runtime."""
    if not shutil.which("hipcc") or os.path.exists("/opt/rocm") or "ROCM_PATH" in os.environ:
        pytest.skip("needs ROCm in the system's own folders")
    folder = tmp_path_factory.mktemp("mock")
    source = Path(__file__).with_name("mock_hip.c")
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-D__HIP_PLATFORM_AMD__"]
    subprocess.run(["cc", *flags, source, "-o", folder / "libamdhip64.so.7"], check=True)
    return {"env": os.environ | {"LD_LIBRARY_PATH": str(folder), "HIPLENS_DEVICE": "hip"}}


def twice(folder, size=1000, prelude=""):
    write(
        folder / "twice.hip",
        f"""
        {prelude}
        #include <hip/hip_runtime.h>
        template <typename T> __global__ void twice(const T *x, T *y, int n)
        {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n)
                y[i] = 2 * x[i];
        }}
        """,
    )
    x = np.random.default_rng(1).random(size, dtype=np.float32)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", 2 * x)
    return write(
        folder / "twice.yaml",
        f"""
        params: {{n: {size}, threads: 256, blocks: "ceil({size} / threads)", lds: 0, rows: 1}}
        inputs:
          x: {{type: f32, shape: [{size}], generator: file x.npy}}
        outputs:
          y: {{type: f32, shape: [{size}], expected: y.npy, tolerance: exact}}
        kernel:
          source: twice.hip
          entry: twice<float>
          block: [threads]
          grid: [blocks, rows]
          shared: lds
          args: [x, y, n]
        """,
    )


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return twice(tmp_path_factory.mktemp("twice"))


def test_mock_is_described(mock):
    entry = hip_entry(**mock)
    assert (entry["name"], entry["arch"], entry["wave"]) == ("hip:0", "gfx90a", 64)


def test_mock_runs_and_times(mock, small):
    result = json.loads(hiplens("run", "--json", small, **mock).stdout)
    assert (result["verdict"], result["device"]) == ("pass", "hip:0")
    assert result["compiler"].startswith("hiprtc")
    assert result["timing"]["median_us"] == pytest.approx(5)
    assert run_one(small, "--set", "n=999", status=1, **mock)["outputs"][0]["unwritten"] == 1


@pytest.mark.emu
def test_a_trace_moves_from_the_gpu_to_the_emulator(mock, small):
    result = run_one(small, "--trace", **mock)
    assert (result["device"], result["traced"]) == ("emu:gfx90a", True)


def test_mock_with_host_code_and_staged_copies(mock, tmp_path):
    config = twice(tmp_path, 5_000_001, "#include <hip/hip_runtime_api.h>\n#include <iostream>")
    assert run_one(config, **mock)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("setting", "verdict", "said"),
    [
        ("n=-1", "fault", "illegal address"),
        ("n=-2", "fault", "Memory access fault"),
        ("threads=512", "unsupported", "512 threads in a block"),
        ("lds=70000", "unsupported", "70,000 bytes of shared memory"),
        ("blocks=16777216", "unsupported", "4,294,967,296 threads along the grid's x"),
        ("rows=2097152", "unsupported", "2,097,152 blocks along the grid's y"),
    ],
)
def test_mock_refusals(mock, small, setting, verdict, said):
    result = run_one(small, "--set", setting, status=None, **mock)
    assert result["verdict"] == verdict
    assert said in result["reason"]


def test_the_runtime_decides_how_tall_a_grid_may_be(mock, small):
    assert run_one(small, "--set", "rows=70000", **mock)["verdict"] == "pass"


def test_a_runtime_whose_events_always_flush_still_times(mock, small):
    done = hiplens("run", "--json", small, env=mock["env"] | {"MOCK_HIP_OLD": "1"})
    assert json.loads(done.stdout)["timing"]["median_us"] == pytest.approx(7)


def test_the_newest_core_folder_of_a_minimal_rocm_is_found(mock, tmp_path):
    write(tmp_path / "core-7.9/lib/libamdhip64.so.7", "not a library")
    shutil.copytree(mock["env"]["LD_LIBRARY_PATH"], tmp_path / "core-7.14/lib")
    assert hip_entry(env=os.environ | {"ROCM_PATH": str(tmp_path)})["model"] == "Mock 0"


def test_no_other_runtime_stands_in_for_a_broken_one_under_rocm_path(mock, tmp_path):
    broken = write(tmp_path / "lib/libamdhip64.so.7", "not a library")
    entry = hip_entry(env=mock["env"] | {"ROCM_PATH": str(tmp_path)})
    assert not entry["available"]
    assert f"does not load: {broken}" in entry["reason"]


def test_hiprtc_takes_rocms_headers_before_the_stand_ins(mock, tmp_path):
    write(tmp_path / "rocm/core-7.14/include/hip/hip_fp8.h", "#define ROCMS_OWN 1")
    config = twice(tmp_path, prelude="#include <hip/hip_fp8.h>\nstatic_assert(ROCMS_OWN);")
    result = run_one(config, env=mock["env"] | {"ROCM_PATH": str(tmp_path / "rocm")})
    assert result["compiler"].startswith("hiprtc")


def test_mock_out_of_memory(mock, small):
    environment = mock["env"] | {"MOCK_HIP_LARGEST": "100"}
    assert "out of memory" in run_one(small, status=2, env=environment)["reason"]


@pytest.mark.gpu
def test_staged_copies(tmp_path):
    assert run_one(twice(tmp_path, 9_000_001))["verdict"] == "pass"


@pytest.mark.gpu
def test_shared_memory_up_to_the_limit(tmp_path):
    body = (
        "extern __shared__ volatile char bytes[]; bytes[65535] = 1; if (bytes[65535] != 1) return;"
    )
    config = sevens(
        tmp_path,
        body,
        shared="lds",
        top={"params": {"lds": 0}, "sweep": {"lds": [1 << 20, 1 << 16]}},
    )
    assert [result["verdict"] for result in run(config)] == ["unsupported", "pass"]


@pytest.mark.gpu
def test_wave_functions_under_divergence(tmp_path):
    source = """
        #include <hip/hip_runtime.h>
        __global__ void echo(double *y)
        {
            int lane = threadIdx.x;
            if (lane < 4)
                y[lane] = __shfl_xor(lane, 1) + 10 * __popcll(__ballot(lane > 0));
        }
        """
    assert run_one(echo(tmp_path, source, [31, 30, 33, 32], ["y"], block=[32]))["verdict"] == "pass"
