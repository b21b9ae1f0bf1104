"""The GPU path: on a real GPU if there is one, and on ROCm's runtime with a simulated one."""

import json
import os
import subprocess

import numpy as np
import pytest
import rocm
from kernel_files import echo, sevens
from support import HIPLENS, devices, hiplens, run, run_one, write


def hip_entry(**options):
    return json.loads(hiplens("devices", "--json", status=None, **options).stdout.splitlines()[0])


@rocm.needs_rocm
@pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="there is an AMD GPU")
def test_real_runtime_finds_no_device():
    entry = hip_entry()
    assert not entry["available"]
    assert "finds no device" in entry["reason"]


def simulated(test):
    return pytest.mark.emu(rocm.needs_rocm(test))


def on_hip(*arguments, status=0, **settings):
    """The JSON that hiplens prints when it runs on the simulated GPU."""
    environment = rocm.environment(HIPLENS_DEVICE="hip", **settings)
    done = hiplens("exec", HIPLENS, *arguments, "--json", status=status, env=environment)
    return [json.loads(line) for line in done.stdout.splitlines()]


def untimed(*arguments, **options):
    return on_hip("run", "--no-timing", *arguments, **options)


def twice(folder, size=1000, prelude=""):
    write(
        folder / "twice.hip",
        f"""
        {prelude}
        #include <hip/hip_runtime.h>
        __constant__ float factor;
        template <typename T> __launch_bounds__(256) __global__ void twice(const T *x, T *y, int n)
        {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (n < 0)
                y[n] = 0;
            if (i < n && blockIdx.y == gridDim.y - 1)
                y[i] = factor * x[i];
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
          symbols: {{factor: 2}}
        """,
    )


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return twice(tmp_path_factory.mktemp("twice"))


@simulated
def test_the_simulated_gpu_is_described():
    entry = on_hip("devices")[0]
    assert (entry["name"], entry["arch"], entry["wave"], entry["units"]) == (
        "hip:0",
        "gfx90a",
        64,
        104,
    )
    assert "simulated" in entry["model"]


@simulated
def test_a_launcher_is_built_and_called(tmp_path):
    source = """
        #include <hip/hip_runtime.h>
        __global__ void fill(double *y, double value) { *y = value; }
        void launch(double *y, double value, hipStream_t s) { fill<<<1, 1, 0, s>>>(y, value); }
        """
    (result,) = untimed(echo(tmp_path, source, [7], ["y", 7], launcher="launch"))
    assert result["verdict"] == "pass"


@simulated
def test_hiprtcs_code_is_loaded_launched_and_timed(small):
    (result,) = on_hip("run", small)
    assert (result["verdict"], result["device"]) == ("pass", "hip:0")
    assert result["compiler"].startswith("hiprtc")
    assert result["timing"]["median_us"] > 0 and result["timing"]["cold_us"] > 0


@simulated
def test_failures_faults_and_refusals_each_cost_one_case(small):
    cases = [
        ({"n": 999}, "fail", ""),
        ({"n": -1_000_000}, "fault", "Memory access fault by GPU"),
        ({"threads": 512}, "unsupported", "512 threads in a block"),
        ({"lds": 70000}, "unsupported", "70,000 bytes of shared memory"),
        ({"blocks": 1 << 24}, "unsupported", "4,294,967,296 threads along the grid's x"),
        ({"n": 1000}, "pass", ""),
    ]
    config = {"extends": small.name, "cases": [case for case, _, _ in cases]}
    results = untimed(write(small.with_name("cases.yaml"), json.dumps(config)), status=1)
    assert [result["verdict"] for result in results] == [verdict for _, verdict, _ in cases]
    for result, (_, _, said) in zip(results, cases, strict=True):
        assert said in (result.get("reason") or "")
    assert results[0]["outputs"][0]["unwritten"] == 1


@simulated
def test_a_trace_moves_from_the_gpu_to_the_emulator(small):
    (result,) = untimed(small, "--trace")
    assert (result["device"], result["traced"]) == ("emu:gfx90a", True)


@simulated
def test_host_code_and_staged_copies(tmp_path):
    """The output is three chunks long, and the kernel writes only its start."""
    config = twice(tmp_path, 5_000_001, "#include <hip/hip_runtime_api.h>\n#include <iostream>")
    x = np.load(tmp_path / "x.npy")
    np.save(tmp_path / "y.npy", np.concatenate([2 * x[:256], x[256:]]))
    generator = f"y.generator=file {tmp_path}/x.npy"
    (result,) = untimed(config, "--set", "blocks=1", "--set", generator)
    assert result["verdict"] == "pass" and not result["compiler"].startswith("hiprtc")


@simulated
def test_the_runtime_decides_how_tall_a_grid_may_be(tmp_path):
    (result,) = untimed(twice(tmp_path, 1), "--set", "rows=66000", "--set", "threads=1")
    assert result["verdict"] == "pass"


@simulated
def test_out_of_memory(small):
    workspace = "kernel.workspace={large: {type: f32, shape: [40000000]}}"
    (result,) = untimed(small, "--set", workspace, status=2, HIPLENS_SIMULATED_MIB="128")
    assert "and hip:0 has 128 MiB" in result["reason"]
    settings = {"HIPLENS_SIMULATED_MIB": "1024", "GPU_SINGLE_ALLOC_PERCENT": "5"}
    (result,) = untimed(small, "--set", workspace, status=2, **settings)
    assert "the GPU is out of memory: large needs" in result["reason"]


@pytest.fixture
def minimal_rocm(tmp_path):
    """The layout of ROCm 7, around the runtime under test."""
    listing = subprocess.run(["ldd", rocm.build()], capture_output=True, text=True, check=True)
    (runtime,) = (line.split()[2] for line in listing.stdout.splitlines() if "libamdhip64" in line)
    (tmp_path / "rocm/core-7.14/lib").mkdir(parents=True)
    (tmp_path / "rocm/core-7.14/lib/libamdhip64.so.7").symlink_to(runtime)
    return tmp_path / "rocm"


@simulated
def test_the_newest_core_folder_of_a_minimal_rocm_is_found(minimal_rocm):
    write(minimal_rocm / "core-7.9/lib/libamdhip64.so.7", "not a library")
    assert on_hip("devices", ROCM_PATH=str(minimal_rocm))[0]["available"]
    broken = write(minimal_rocm / "core-7.15/lib/libamdhip64.so.7", "not a library")
    entry = on_hip("devices", ROCM_PATH=str(minimal_rocm))[0]
    assert f"does not load: {broken}" in entry["reason"], "no other runtime may stand in for it"


@simulated
def test_hiprtc_takes_rocms_headers_before_the_stand_ins(minimal_rocm, tmp_path):
    write(minimal_rocm / "core-7.14/include/hip/hip_fp8.h", "#define ROCMS_OWN 1")
    config = twice(tmp_path, prelude="#include <hip/hip_fp8.h>\nstatic_assert(ROCMS_OWN);")
    (result,) = untimed(config, ROCM_PATH=str(minimal_rocm))
    assert result["compiler"].startswith("hiprtc")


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


@pytest.mark.gpu
def test_a_missing_emulator_is_not_said_to_pass_the_case():
    if any(name.startswith("emu") for name in devices()):
        pytest.skip("this build has the emulator")
    text = hiplens("why", "bugs/dropped-tail", status=1).stdout
    assert "It does not run on emu" in text and "does not fail" not in text
