"""Files whose host code needs libraries that are not installed, and entries given in part."""

import importlib.util
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from kernel_files import echo
from support import HIPLENS, hiplens, run_one, write

EXTENSION = """
    #include <torch/extension.h>
    #include <ATen/cuda/CUDAContext.h>
    #include <cublas_v2.h>
    #include <hipblas/hipblas.h>
    #include <pybind11/pybind11.h>
    #include "common.h"

    namespace py = pybind11;
    using namespace torch::indexing;
    static hipblasHandle_t handle;

    namespace ops {
    template <class T> struct Scale { static constexpr int value = 1; };
    template <> struct Scale<c10::Half> { static constexpr int value = 2; };
    enum Mode { PLAIN, SHIFTED };

    template <class T> __global__ void echo(double *y)
    {
        const int handle = 3;
        View view;
        view.data = y;
        view.put(0, pick(T(1.5f)) * Scale<T>::value + handle);
        view.put(1, pick(1.0) + SHIFTED);
        view.put(2, (Pair{1, 2} + Pair{3, 4}).second);
    }

    __global__ void other(at::PhiloxCudaState state) { state.seed(); }
    } // namespace ops

    std::vector<torch::Tensor> pick(torch::Tensor x, c10::optional<torch::Tensor> bias)
    {
    #if TORCH_VERSION_MAJOR >= 2
        TORCH_CHECK(x.is_cuda(), "braces in text: } }");
    #endif
        AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "echo", [&] {
            ops::echo<scalar_t><<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr());
        });
        return {x};
    }

    PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("pick", &pick, R"(a raw { string)"); }
    """
COMMON = """
    #pragma once
    struct View {
        double *data;
        View() = default;
        View(const torch::Tensor &tensor) : data{tensor.data_ptr<double>()} {}
        void check() const { TORCH_CHECK(data); }
        __device__ void put(int i, double value) const { data[i] = value; }
    };
    struct Pair { int first, second; };
    __device__ inline Pair operator+(Pair a, Pair b) { return {0, a.second + b.second}; }
    struct Held { torch::Tensor tensor; };
    inline bool operator==(const Held &a, const Held &b) { return a.tensor.equal(b.tensor); }
    __device__ inline float pick(c10::Half x) { return x * 10.f; }
    __device__ inline float pick(double x) { return x * 100; }
    """


def extension(folder):
    write(folder / "common.h", COMMON)
    return echo(folder, EXTENSION, [33, 101, 6], ["y"], entry="ops::echo<c10::Half>")


def test_host_code_and_its_headers_do_not_matter(tmp_path):
    config = extension(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for _ in ("compiled", "cached"):
        log = run_one(config)["log"]
        assert "torch/extension.h" in log and "hipblas/hipblas.h" in log
        assert "other" in log and "PYBIND11_MODULE" in log and "Held" in log
        assert "Scale" not in log and "error" not in log
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    write(tmp_path / "common.h", COMMON.replace("x * 100", "x * 200"))
    assert run_one(config, status=1)["verdict"] == "fail"


@pytest.mark.parametrize(("arch", "compiler"), [("gfx90a", "hipcc"), ("sm_90", "nvcc")])
def test_the_vendors_compilers_do_without_them_too(tmp_path, arch, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    done = hiplens("compile", extension(tmp_path), "--arch", arch, "--json")
    assert "3ops4echoIN3c104Half" in done.stdout


def test_an_error_in_host_code_alone_is_only_noted(tmp_path):
    source = """
        __global__ void echo(double *y) { *y = 7; }
        int main() { return rate; }
        """
    assert "echo.hip:2" in run_one(echo(tmp_path, source, [7], ["y"]))["log"]


def test_a_variable_with_a_namespaces_name_is_not_blamed_on_its_library(tmp_path):
    source = """
        #include <torch/all.h>
        __global__ void echo(double *y) { int at = 0; y[at] = sevn; }
        """
    reason = run_one(echo(tmp_path, source, [7], ["y"]), status=2)["reason"]
    assert "sevn" in reason and "torch" not in reason


# The header, what follows it, the line at fault, and what the error must name.
NEEDED = {
    "a symbol": ("torch/all.h", "\n\n@ { *y = at::native::gelu(1); }", 4, "native"),
    "a member": ("torch/all.h", "struct S { at::Generator g; };\n@ { *y = sizeof(S); }", 2, "Gen"),
    "an overload": (
        "torch/all.h",
        "__device__ int f(double) { return 1; }\n__device__ int f(at::Index) { return 2; }\n"
        "@ { *y = f(1); }",
        3,
        "Index",
    ),
    "a branch": (
        "torch/all.h",
        "@ {\n#if TORCH_VERSION_MAJOR < 2\n*y = 7;\n#endif\n}",
        3,
        "TORCH_VERSION_MAJOR",
    ),
    "a brace": ("torch/all.h", "\n@ { if (y) { *y = 7; }", 3, "{ has no match"),
    "a bracket": ("torch/all.h", "@ {\n*y = (7;\n}", 3, "( has no match"),
    "a default": ("tune.h", "#ifndef TILE\n#define TILE 7\n#endif\n@ { *y = TILE; }", 2, "TILE"),
    "a chain of macros": (
        "tune.h",
        "#ifdef WIDE\n#define LANES 64\n#endif\n#ifdef LANES\n#define N 1\n#else\n#define N 7\n"
        "#endif\n#define M N\n@ { *y = M; }",
        2,
        "WIDE",
    ),
    "a skipped overload": (
        "c10/macros/Macros.h",
        "__device__ int f(double) { return 7; }\n#ifdef C10_FAST\n"
        "__device__ int f(int) { return 1; }\n#endif\n@ { *y = f(1); }",
        3,
        "C10_FAST",
    ),
    "a specialisation": (
        "traits.h",
        "template <class T> struct Size { enum { n = 7 }; };\n@ { *y = Size<int>::n; }",
        2,
        "traits.h",
    ),
}


def with_header(folder, header, body, **options):
    body = body.replace("@", "__global__ void echo(double *y)")
    source = f'#include "{header}"\n{body}\nvoid host(torch::Tensor unrelated) {{}}\n'
    return echo(folder, source, [7], ["y"], **options)


@pytest.mark.parametrize("what", NEEDED)
def test_what_the_kernel_needs_is_never_guessed(tmp_path, what):
    header, body, line, named = NEEDED[what]
    result = run_one(with_header(tmp_path, header, body), status=2)
    assert (result["file"], result["line"]) == (str(tmp_path / "echo.hip"), line)
    assert named in result["reason"]
    assert "Tensor" not in result["reason"] + result.get("log", "")


@pytest.mark.parametrize("options", [{"defines": {"TILE": 7}}, {"flags": ["-UTILE"]}])
def test_a_macro_that_the_config_settles_is_no_obstacle(tmp_path, options):
    header, body, *_ = NEEDED["a default"]
    assert "tune.h" in run_one(with_header(tmp_path, header, body, **options))["log"]


def test_asking_whether_a_macro_exists_does_not_depend_on_its_body(tmp_path):
    body = """
        #ifndef __my_inline
        #define __my_inline __attribute__((always_inline))
        #endif
        #define __width WIDTH
        #if defined(__width) && CONDITION
        @ { auto seven = []() __my_inline { return 7; }; *y = seven(); }
        #endif
        """
    run_one(with_header(tmp_path, "tune.h", body.replace("CONDITION", "1")))
    config = with_header(tmp_path, "tune.h", body.replace("CONDITION", "!__width"))
    assert "macro WIDTH" in run_one(config, status=2)["reason"]


@pytest.mark.emu
def test_hips_headers_are_found_without_their_folder(tmp_path):
    body = "@ { *y = __half2float(__float2half(7.001f)); }"
    log = run_one(with_header(tmp_path, "hip_fp16.h", body), "--device", "emu")["log"]
    assert "hip_fp16.h" not in log


def test_a_header_that_appears_is_used(tmp_path):
    config = with_header(tmp_path, "later.h", "@ { *y = fabs(7.); }")
    run_one(config)
    write(tmp_path / "later.h", "#define fabs(x) 0\n")
    run_one(config, status=1)


@pytest.mark.emu
def test_nvidias_headers_stay_out_of_an_amd_build(tmp_path):
    write(tmp_path / "toolkit/crt/host_defines.h", "")
    write(tmp_path / "toolkit/cuda_fp16.h", "#error NVIDIA's\n")
    source = """
        #include <cuda_fp16.h>
        #include <cuda_profiler_api.h>
        __global__ void echo(double *y) { *y = __half2float(__float2half(7)); }
        """
    config = echo(tmp_path, source, [7], ["y"], include=["toolkit"])
    assert "cuda_profiler_api.h" in run_one(config, "--device", "emu")["log"]


def test_cub_and_cudas_device_functions(tmp_path):
    source = """
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        #include <cub/block/block_reduce.cuh>
        #include <cuda_bf16.h>
        namespace cg = cooperative_groups;
        __global__ void echo(double *y)
        {
            __shared__ cub::BlockReduce<int, 128>::TempStorage storage;
            int sum = cub::BlockReduce<int, 128>(storage).Sum(int(threadIdx.x));
            auto tile = cg::tiled_partition<32>(cg::this_thread_block());
            int most = cg::reduce(tile, int(threadIdx.x), cg::greater<int>());
            if (threadIdx.x == 0) {
                __stcs(y, double(sum));
                __stcg(y + 1, __ldcs(y) + most);
                y[2] = __bfloat162float(__float2bfloat16_rn(259.f));
                y[3] = __bfloat162float(__float2bfloat16_rz(259.f));
                y[4] = min(-1, blockDim.x) % 100;
            }
        }
        """
    config = echo(tmp_path, "", [8128, 8159, 260, 258, 28], ["y"], block=[128])
    run_one(config, "--set", f"kernel.source={write(tmp_path / 'echo.cu', source)}")


TORCH_NUMBERS = """
    #include <c10/util/BFloat16.h>
    #include <c10/util/Float8_e4m3fn.h>
    #include <c10/util/Float8_e4m3fnuz.h>
    #include <c10/util/Float8_e5m2.h>
    #include <c10/util/Float8_e5m2fnuz.h>
    #include <c10/util/Half.h>
    #include <c10/util/complex.h>
    template <class T> __device__ double *describe(double *y, float third)
    {
        using Limits = std::numeric_limits<T>;
        T x = third;
        const double values[] = {float(x), float(x * x), x * third, float(x + 1), float(T(6e4f)),
                                 float(Limits::max()), float(Limits::lowest()),
                                 float(Limits::min()), float(Limits::epsilon())};
        for (double value : values)
            *y++ = value;
        return y;
    }
    __global__ void echo(double *y, float third)
    {
        y = describe<c10::Half>(y, third);
        y = describe<c10::BFloat16>(y, third);
        y = describe<c10::Float8_e4m3fn>(y, third);
        y = describe<c10::Float8_e5m2>(y, third);
        y = describe<c10::Float8_e4m3fnuz>(y, third);
        y = describe<c10::Float8_e5m2fnuz>(y, third);
        c10::complex<float> z = c10::complex<float>(1, 2) * c10::complex<float>(3, 4) * 2.f + 1.f;
        y[0] = z.real(), y[1] = z.imag();
    }
    """
# Fraction bits, the least normal exponent, and the greatest value.
TORCH_FORMATS = [
    (10, -14, 65504),
    (7, -126, 255 * 2.0**120),
    (3, -6, 448),
    (2, -14, 57344),
    (3, -7, 240),
    (2, -15, 57344),
]


def torch_answers():
    third = np.float32(1 / 3)
    for bits, least, most in TORCH_FORMATS:

        def rounded(value, bits=bits, most=most):
            step = 2.0 ** (np.floor(np.log2(value)) - bits)
            value = np.round(float(value) / step) * step
            return value if value <= most else np.nan

        x = rounded(third)
        yield from [x, rounded(x * x), np.float32(x) * third, rounded(x + 1), rounded(6e4)]
        # PyTorch gives e5m2fnuz the code of e5m2's epsilon, which is worth half as much there.
        yield from [most, -most, 2.0**least, 2.0**-bits / (2 if least == -15 else 1)]
    yield from [-9, 20]


def test_pytorchs_number_types(tmp_path):
    run_one(echo(tmp_path, TORCH_NUMBERS, list(torch_answers()), ["y", "1 / 3"]))


@pytest.mark.gpu
def test_the_real_pytorch_headers_give_the_same_numbers(tmp_path):
    torch = importlib.util.find_spec("torch")
    if not torch:
        pytest.skip("no PyTorch")
    headers = [str(Path(torch.origin).parent / "include")]
    config = echo(tmp_path, TORCH_NUMBERS, list(torch_answers()), ["y", "1 / 3"], include=headers)
    assert "without these headers" not in run_one(config).get("log", "")


def test_pytorchs_shuffles_and_atomics(tmp_path):
    source = """
        #include <ATen/cuda/Atomic.cuh>
        #include <ATen/cuda/DeviceUtils.cuh>
        __global__ void echo(double *y)
        {
            alignas(4) __shared__ c10::Half sums[2];
            if (threadIdx.x < 2)
                sums[threadIdx.x] = 0.f;
            __syncthreads();
            gpuAtomicAdd(&sums[threadIdx.x % 2], c10::Half(WARP_SHFL_XOR(float(threadIdx.x), 1)));
            __syncthreads();
            if (threadIdx.x < 2)
                y[threadIdx.x] = float(sums[threadIdx.x]);
        }
        """
    run_one(echo(tmp_path, source, [256, 240], ["y"], block=[32]))


INSTANCES = """
    namespace deep { namespace {
    template <int Rows, int Columns> struct Tile { static constexpr int size = Rows * Columns; };
    template <class Shape, class T> __global__ void tiled(T *y) { *y = Shape::size; }
    template <int N> __global__ void unlaunched(double *y) { *y = N; }
    } }
    void launch(double *y)
    {
        deep::tiled<deep::Tile<7, 1>><<<1, 1>>>(y);
        deep::tiled<deep::Tile<17, 1>><<<1, 1>>>(y);
    }
    """


def test_an_entry_may_be_part_of_an_instances_name(tmp_path):
    config = echo(tmp_path, INSTANCES, [7], ["y"], entry="Tile<7,1>")
    assert "deep::tiled<deep::Tile<7, 1>, double>" in run_one(config)["log"]
    reason = run_one(config, "--set", "kernel.entry=tiled", status=2)["reason"]
    assert "Tile<7, 1>" in reason and "Tile<17, 1>" in reason
    # The instance is looked for again after each edit.
    config = echo(tmp_path, INSTANCES.replace("<7, 1>", "<8, 1>"), [7], ["y"], entry="Tile<7,1>")
    assert "Tile<8, 1>" in run_one(config, status=2)["reason"]


@pytest.mark.emu
def test_a_template_that_nothing_launches_needs_no_namespace(tmp_path):
    source = "namespace ops { template <int N> __global__ void put_number(double *y) { *y = N; } }"
    run_one(echo(tmp_path, source, [7], ["y"], entry="put_number<7>"), "--device", "emu")


@pytest.mark.emu
def test_the_bf16_header_leaves_a_files_own_traits_alone(tmp_path):
    source = """
        #include <hip/hip_bf16.h>
        #include <type_traits>
        struct Tiny { float value; };
        __device__ Tiny operator+(Tiny a, Tiny b) { return {a.value + b.value}; }
        __device__ Tiny twice(Tiny a) { return a + a; }
        template <> struct std::is_arithmetic<Tiny> : std::true_type {};
        __global__ void echo(double *y) { *y = twice({3}).value + float(__hip_bfloat16(1)); }
        """
    run_one(echo(tmp_path, source, [7], ["y"]), "--device", "emu")


def test_cxx20(tmp_path):
    source = """
        #include <concepts>
        template <std::integral T> __device__ T twice(T x) { return 2 * x; }
        __global__ void echo(double *y) { *y = twice(3) + 1; }
        """
    run_one(echo(tmp_path, source, [7], ["y"], flags=["-std=c++20"]))


@pytest.mark.emu
def test_templates_that_fold_to_a_constant_do_not_grow(tmp_path):
    # Inlined as written, this is 2^30 copies of the loop.
    source = """
        template <int Depth> __device__ int extent()
        {
            int product = 1;
            if constexpr (Depth == 0) {
                int lengths[] = {1, 1, 1, 1};
                for (int length : lengths)
                    product *= length;
            } else {
                product = extent<Depth - 1>() * extent<Depth - 1>();
            }
            return product;
        }
        __global__ void echo(double *y)
        {
            int odd = threadIdx.x % 2, count = 0;
            if (odd * extent<30>())
                count = __popcll(__ballot(1));
            if (threadIdx.x == 1)
                *y = count;
        }
        """
    config = echo(tmp_path, source, [7], ["y"], block=[14])
    run_one(config, "--device", "emu", "--trace")


@pytest.mark.emu
def test_kernels_written_for_an_older_rocm_still_compile(tmp_path):
    build = Path(HIPLENS).parent.parent
    if not (build / "share/hiplens/rocm").exists():
        pytest.skip("the headers are the system's own")
    source = """
        static_assert(warpSize == 64 && __AMDGCN_WAVEFRONT_SIZE == 64);
        __global__ void echo(double *y) { *y = __shfl_sync(0xffffffff, 7, 0); }
        """
    run_one(echo(tmp_path, source, [7], ["y"]), "--device", "emu")


@pytest.mark.emu
def test_results_and_devices_name_the_compiler_and_the_headers(tmp_path):
    source = """
        __global__ void echo(double *y) { y[0] = __clang_major__, y[1] = HIP_VERSION / 100000; }
        """
    listed = map(json.loads, hiplens("devices", "--json").stdout.splitlines())
    device = next(device for device in listed if device.get("emulated"))
    major, minor = map(int, device["headers"].removeprefix("HIP ").split("."))
    want = [int(device["compiler"].removeprefix("clang ").split(".")[0]), major * 100 + minor]
    result = run_one(echo(tmp_path, source, want, ["y"]), "--device", "emu")
    assert (result["compiler"], result["headers"]) == (device["compiler"], device["headers"])
