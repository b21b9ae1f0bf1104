"""Kernels that are host functions or prebuilt objects, and workers that are wrapped."""

import shutil
import subprocess

import pytest
from kernel_files import echo, sevens
from support import ROOT, hiplens, run_one, sets, write

LAUNCHER = """
    #include <hip/hip_runtime.h>
    struct Scale { char sign; double by; };
    __global__ void fill(double *y, double value) { y[threadIdx.x] = value; }
    int launch(short first, double *y, Scale scale, hipStream_t stream)
    {
        fill<<<1, 1, 0, stream>>>(y, first);
        fill<<<1, 1, 0, stream>>>(y + 1, scale.sign * scale.by);
        return first < 0 ? 42 : 0;
    }
    void forgetful(double *y) {}
    """


def launcher(folder, first=3):
    return echo(folder, LAUNCHER, [first, -2.5], [first, "y", [-1, 2.5]], launcher="launch")


@pytest.mark.skipif(not shutil.which("c++"), reason="no C++ compiler")
def test_a_launcher_is_blamed_for_its_own_errors_alone(tmp_path):
    """From ROCm 7 on, an error lasts until hipGetLastError reads it."""
    source = """
        #include <stdio.h>
        #include <utility>
        using hipError_t = int;
        hipError_t last = 1;
        hipError_t hipGetLastError() { return std::exchange(last, 0); }
        const char *hipGetErrorString(hipError_t) { return "failed"; }
        #include <worker/launcher.h>
        void right(void *) {}
        void wrong(void *) { last = 1; }
        int main()
        {
            using hiplens_launcher::call;
            return call(right, "", nullptr) || !call(wrong, "", nullptr);
        }
        """
    command = ["c++", f"-I{ROOT}/kernels/include", write(tmp_path / "main.cc", source)]
    subprocess.run([*command, "-o", tmp_path / "main"], check=True)
    assert subprocess.run([tmp_path / "main"], check=False).returncode == 0


@pytest.mark.gpu
def test_a_launcher_gets_its_arguments_and_a_stream(tmp_path):
    assert run_one(launcher(tmp_path))["verdict"] == "pass"
    assert "it returned 42" in run_one(launcher(tmp_path, -1), status=1)["reason"]
    result = run_one(launcher(tmp_path), *sets(kernel__launcher="forgetful"), status=2)
    assert "does not end with a stream" in result["reason"]


@pytest.mark.gpu
def test_the_vendors_blas():
    assert hiplens("run", "examples/blas").stdout.startswith("PASS")


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_a_prebuilt_object(tmp_path):
    source = 'extern "C" __global__ void echo(bool no, double *y, float x) { *y = no ? 0 : x; }'
    config = echo(tmp_path, source, [1.5], [False, "y", 1.5])
    build = ["nvcc", "-x", "cu", "-cubin", "-arch=native", "echo.hip", "-o", "echo.cubin"]
    subprocess.run(build, cwd=tmp_path, check=True)
    (tmp_path / "echo.hip").unlink()
    text = config.read_text().replace("source: echo.hip", "object: echo.cubin")
    write(config, text + "  types: [bool, f64*, f32]\n")
    assert run_one(config)["verdict"] == "pass"
    assert (
        "points to f32" in run_one(config, *sets(kernel__types="bool f32* f32"), status=2)["reason"]
    )


@pytest.mark.emu
def test_the_emulator_says_that_a_launcher_needs_a_gpu(tmp_path):
    result = run_one(launcher(tmp_path), "--device", "emu")
    assert result["verdict"] == "unsupported"
    assert "use a GPU" in result["reason"]


def test_an_objects_types_are_checked(tmp_path):
    config = sevens(tmp_path, object="echo.hip", types=["f64*", "in32"])
    assert "a type is a format, bool, or a pointer" in hiplens("check", config, status=2).stderr


def test_a_wrapper_starts_the_worker_and_outlives_it(tmp_path):
    wrapper = write(tmp_path / "my wrapper", 'echo "before $1"; "$@"; echo "after $?"')
    done = hiplens("run", sevens(tmp_path), "--json", "--wrap", f"sh '{wrapper}'")
    assert done.stdout.startswith("{")
    assert "before /" in done.stderr
    assert done.stderr.endswith("after 0\n")
    assert "--wrap" in hiplens("run", "binary", "--wrap", "no-such-tool", status=2).stderr
