"""hiplens compile, with the vendors' real compilers and no GPU."""

import json
import shutil

import pytest
from kernel_files import echo, sevens
from support import hiplens, write


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"no {program}")


TARGETS = [
    pytest.param("gfx90a", marks=needs("hipcc")),
    pytest.param("gfx1201", marks=pytest.mark.emu),
    pytest.param("sm_90", marks=needs("nvcc")),
]


def compiled(config, arch, status=0):
    return json.loads(hiplens("compile", config, "--arch", arch, "--json", status=status).stdout)


@needs("nvcc")
def test_precompiled_headers_give_the_same_code(tmp_path, monkeypatch):
    source = """
        /* #include <absent.h> */
        #include <hip/hip_fp16.h> // The next has no guard, and cannot be read twice.
        #include <size.h>
        template <int N> __global__ void echo(double *y)
        {
            __shared__ volatile float tile[N * size];
            tile[threadIdx.x] = __half(*y);
            *y = tile[1];
        }
        """
    write(tmp_path / "own/size.h", "constexpr int size = SIZE;")
    cases = [{"n": n, "size": size} for size in (10, 20) for n in (1, 2, 3)]
    top = {"params": cases[0], "cases": cases}
    kernel = {"entry": "echo<${n}>", "include": ["own"], "defines": {"SIZE": "size"}}
    config = echo(tmp_path, source, [0], ["y"], top, compiler="rtc", **kernel)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    lines = hiplens("compile", config, "--arch", "sm_90", "--json").stdout.splitlines()
    sizes = [json.loads(line)["entries"][0]["shared_bytes"] for line in lines]
    assert sizes == [4 * case["n"] * case["size"] for case in cases]
    assert not list((tmp_path / "hiplens/precompiled").iterdir())


@pytest.mark.parametrize("arch", TARGETS)
def test_resources_are_the_entrys_own(tmp_path, arch):
    source = """
        #include <hip/hip_runtime.h>
        template <int Shared, int Private> __global__ void echo(double *y)
        {
            __shared__ volatile float tile[Shared];
            volatile float own[Private];
            tile[threadIdx.x] = own[int(y[1])] = y[0];
            __syncthreads();
            *y = tile[1] + own[int(y[2])];
        }
        static __global__ void plain(double *y) { *y = 1; }
        """
    config = echo(
        tmp_path, source, [0], ["y"], steps=[{"entry": "echo<1000, 500>"}, {"entry": "plain"}]
    )
    heavy, plain = compiled(config, arch)["entries"]
    assert (heavy["symbol"], heavy["shared_bytes"]) == ("_Z4echoILi1000ELi500EEvPd", 4000)
    assert heavy["scratch_bytes"] >= 2000
    assert (plain["shared_bytes"], plain["scratch_bytes"], plain["spills"]) == (0, 0, 0)
    assert 0 < plain["registers"] <= heavy["registers"]
    assert "bar" in heavy["assembly"].lower()
    assert "bar" not in plain["assembly"].lower()


@pytest.mark.parametrize("arch", TARGETS[::2])
def test_spills_are_counted(tmp_path, arch):
    source = """
        #include <hip/hip_runtime.h>
        __global__ void __launch_bounds__(1024) echo(volatile double *y)
        {
            double live[100];
        #pragma unroll
            for (int i = 0; i < 100; i++)
                live[i] = y[threadIdx.x];
        #pragma unroll
            for (int i = 0; i < 100; i++)
                y[threadIdx.x] = live[i];
        }
        """
    (entry,) = compiled(echo(tmp_path, source, [0], ["y"]), arch)["entries"]
    assert entry["spills"] >= 200 - entry["registers"] > 0


@pytest.mark.emu
def test_assembly_holds_matrix_instructions(tmp_path):
    body = """
        typedef float Four __attribute__((ext_vector_type(4)));
        y[1] = __builtin_amdgcn_mfma_f32_16x16x4f32(y[2], y[3], Four{}, 0, 0, 0)[0];"""
    output = hiplens("compile", sevens(tmp_path, body), "--arch", "gfx942", "--assembly").stdout
    assert "echo for gfx942, by " in output
    assert "v_mfma_f32_16x16x4_f32" in output


@needs("nvcc")
def test_hip_headers_on_nvidia(tmp_path):
    source = """
        #include <hip/hip_bf16.h>
        #include <hip/hip_cooperative_groups.h>
        #include <hip/hip_fp8.h>
        __global__ void echo(double *y)
        {
            __hip_bfloat16 a = __float2bfloat16(__shfl_xor(y[0], 1));
            __hip_fp8_e4m3 b(float(__popcll(__ballot(y[1] > 0))));
            cooperative_groups::this_thread_block().sync();
            unsafeAtomicAdd(y, float(a) + float(b) + __half2float(__shfl_down(__half(y[2]), 1, 8)));
        }
        """
    config = echo(tmp_path, source, [0], ["y"])
    assert compiled(config, "sm_90")["entries"][0]["compiler"].startswith("nvrtc")
    config = echo(tmp_path, "#include <iostream>\n" + source, [0], ["y"])
    assert compiled(config, "sm_90")["entries"][0]["compiler"].startswith("nvcc")


@pytest.mark.parametrize(
    "arch",
    [
        "mi300",
        pytest.param("gfx999", marks=needs("hipcc")),
        pytest.param("sm_11", marks=needs("nvcc")),
    ],
)
def test_unknown_target(tmp_path, arch):
    reason = compiled(sevens(tmp_path), arch, status=2)["reason"]
    assert "unknown" in reason
    assert arch in reason


@needs("hipcc")
def test_error_has_its_line(tmp_path):
    done = hiplens("compile", sevens(tmp_path, "oops();"), "--arch", "gfx90a", status=2)
    assert "echo.hip:4:5: use of undeclared identifier 'oops'" in done.stderr


@needs("nvcc")
def test_a_config_can_pin_its_compiler(tmp_path):
    source = "__global__ void echo(double *y) { *y = 1; }"
    for choice, name in [("rtc", "nvrtc"), ("full", "nvcc")]:
        config = echo(tmp_path, source, [0], ["y"], compiler=choice)
        assert compiled(config, "sm_90")["entries"][0]["compiler"].startswith(name)
    config = echo(tmp_path, "#include <iostream>\n" + source, [0], ["y"], compiler="rtc")
    said = hiplens("compile", config, "--arch", "sm_90", status=2).stderr
    assert "iostream" in said
    assert "compiler: rtc" in said


def test_a_compiler_that_cannot_be_used_is_a_config_error(tmp_path):
    config = echo(tmp_path, "", [0], ["y"], compiler="ful")
    assert "did you mean 'full'?" in hiplens("check", config, status=2).stderr
    settings = ["--set", "kernel.compiler=rtc", "--set", "kernel.launcher=run"]
    assert "cannot build a launcher" in hiplens("check", config, *settings, status=2).stderr
