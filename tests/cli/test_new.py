"""Drafting a config from a kernel's file."""

import json
import math
import os
import shutil
from pathlib import Path

import pytest
import support
import yaml
from support import hiplens, run_one, write

PREFIX = Path(support.HIPLENS).resolve().parent.parent
HELPER = Path("libexec/hiplens/hiplens-scan")
libclang = pytest.mark.skipif(not (PREFIX / HELPER).exists(), reason="built without libclang")

SOURCE = """
    #include <hip/hip_runtime.h>
    #define TILE 8

    // __global__ void commented_out(float *x) {}
    __global__ void declared_only(float *x);

    namespace mine {
    template <typename T>
    __global__ void __launch_bounds__(64) product(int M, int N, int K, const T *__restrict__ A,
                                                  const T *B, T *C)
    {
        int i = blockIdx.x * TILE + threadIdx.x, j = blockIdx.y * TILE + threadIdx.y;
        if (i >= M || j >= N)
            return;
        T sum = 0;
        for (int p = 0; p < K; p++)
            sum += A[i * K + p] * B[p * N + j];
        C[i * N + j] = sum;
    }
    }

    __global__ void vector_add(float *out, float *left, float *right, size_t count)
    {
        size_t i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < count)
            out[i] = left[i] + right[i];
    }

    __global__ void scale_rows(const float *x, float *y, int rows, int cols, float factor)
    {
        int row = blockIdx.x;
        for (int col = threadIdx.x; col < cols; col += blockDim.x)
            y[row * cols + col] = factor * x[row * cols + col];
    }
"""

REFERENCE = """
    __global__ void reference(const double *x, double *y, int rows, int cols, double factor)
    {
        for (int i = 0; i < rows * cols; i++)
            y[i] = factor * x[i];
    }
"""


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "a: b #c.cu", SOURCE + REFERENCE)


@libclang
@pytest.mark.parametrize(
    "options", [["--op", "matmul"], ["--kernel", "vector_add"], ["--kernel", "scale_rows"]]
)
def test_a_draft_runs_as_it_is(source, options):
    config = source.with_name("draft.yaml")
    hiplens("new", source, *options, "--save", config)
    assert "# guess" in config.read_text()
    assert run_one(config)["verdict"] == "pass"
    assert "exists" in hiplens("new", source, *options, "--save", config, status=2).stderr


@libclang
def test_the_kernels_are_listed(source):
    text = hiplens("new", source.name, cwd=source.parent).stdout
    assert yaml.safe_load(text)["kernel"]["source"] == source.name
    listed = text.split("--kernel NAME`:\n")[1].split()[1::4]
    assert listed == ["mine::product", "vector_add", "scale_rows", "reference"]


@libclang
def test_what_does_not_fit_is_explained(source):
    assert (
        "did you mean 'vector_add'"
        in hiplens("new", source, "--kernel", "vectoradd", status=2).stderr
    )
    done = hiplens("new", source, "--kernel", "scale_rows", "--op", "matmul", status=2)
    assert "no pointer for its tensor b" in done.stderr
    empty = write(source.with_name("empty.hip"), "int main() {}")
    assert "no __global__" in hiplens("new", empty, status=2).stderr


@libclang
@pytest.mark.parametrize(
    "launch", ["k<<<(n + 95) / 96, 96, 0, s>>>(x);", "dim3 g(f(1, 2)), b(96); k<<<g, b>>>(x);"]
)
def test_the_block_is_taken_from_the_launch(tmp_path, launch):
    source = f"__global__ void k(int *x) {{ x[threadIdx.x] = 1; }}\nvoid go() {{ {launch} }}"
    assert "block: [96]" in hiplens("new", write(tmp_path / "k.hip", source)).stdout


LAUNCHES = [
    "k<double, 8><<<(count + 63) / 64, dim3(64, 2), 2 * count * sizeof(float), s>>>(p, count);",
    """const int side = 64; dim3 block(side, 2), grid(CEIL_DIV(count, block.x));
    size_t bytes = count * 8; k<double, EDGE><<<grid, block, bytes>>>(p, count);""",
    """int blocks = (count - 1) / 64 + 1; auto threads = dim3{64u, 2u};
    hipLaunchKernelGGL(HIP_KERNEL_NAME(k<double, 8>), dim3(blocks), threads, 8 * count, 0,
                       f(p, 1), count);""",
    "k<double, 8><<<CEIL_DIV(count, 64), dim3(64, 2), count << 3>>>(p, count);",
    """void *all[] = {&p, &count}; dim3 block; block.x = 64; block.y = 2;
    hipLaunchKernel((void *)k<double, 8>, ceil(count / 64.0), block, all, 8 * count, 0);""",
]


@libclang
@pytest.mark.parametrize("launch", LAUNCHES)
def test_the_draft_launches_as_the_file_does(tmp_path, launch):
    source = f"""
        #define EDGE 8
        template <class T, int E> __global__ void k(T *y, int n) {{ extern __shared__ T s[]; }}
        void go(double *p, int count) {{ {launch} }}"""
    draft = yaml.safe_load(hiplens("new", write(tmp_path / "k.hip", source)).stdout)
    kernel = draft["kernel"]
    assert (kernel["entry"], kernel["block"]) == ("k<double, 8>", [64, 2])
    assert draft["outputs"]["y"]["type"] == "f64"
    for n, blocks in ((64, 1), (65, 2)):
        names = {"n": n, "floor": math.floor, "ceil": math.ceil}
        assert [eval(each, names) for each in (*kernel["grid"], kernel["shared"])] == [
            blocks,
            8 * n,
        ]


@libclang
@pytest.mark.parametrize(
    "setup",
    [
        "dim3 g(n); g.y = 2;",
        "int g = n + 255; g /= 256;",
        "int g = n; if (g > 9) g = 9;",
        "{ int g = n; }",
        "int g = 0; ask(&g);",
        "int g = n / E;\n#if A\n#define E 8\n#else\n#define E 4\n#endif\n",
    ],
)
def test_a_grid_that_is_not_plain_to_read_is_marked_as_a_guess(tmp_path, setup):
    source = f"__global__ void k(int *y, int n) {{}} void go() {{ {setup} k<<<g, 8>>>(y, n); }}"
    assert "as the file launches" not in hiplens("new", write(tmp_path / "k.hip", source)).stdout


def draft_of(path, *options):
    text = hiplens("new", path, *options).stdout
    return yaml.safe_load(text), text


def listed(text):
    return [line[4:].rsplit(" (", 1)[0] for line in text.split("NAME`:\n")[1].splitlines()]


def passes(path, *options):
    config = path.with_name("draft.yaml")
    config.unlink(missing_ok=True)
    hiplens("new", path, *options, "--save", config)
    assert run_one(config)["verdict"] == "pass"
    return yaml.safe_load(config.read_text())


SPELLINGS = """
    #include <hip/hip_fp16.h>
    #include "body.h"
    #define KERNEL extern "C" __global__
    #define BOUNDS(n) __launch_bounds__(n)
    #define RESTRICT __restrict__
    #define REAL double
    #define MAKE(name, type) __global__ void name##_copy(const type *x, type *y, int n) COPY
    using T = __half;
    using index_t = long;
    typedef short code;
    #if 0
    __global__ void old(const float *x, float *y) {}
    #endif
    KERNEL void BOUNDS(128) macros(const REAL *RESTRICT x, REAL *RESTRICT y, int n) COPY
    inline namespace v1 { namespace ops { namespace {
    __global__ void aliases(const T *x, T *y, index_t n) COPY
    } } }
    #ifdef WIDE
    __global__ void chosen(const double *x, double *y, long n)
    #else
    __global__ void chosen(const code x[], code y[], int n)
    #endif
    COPY
    MAKE(made, unsigned char)
    __global__ void reference(const double *x, double *y, int n) { while (n--) y[n] = x[n]; }
"""

BODY = """
    #define COPY { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = x[i]; }
    __global__ void included(const float *x, float *y, int n) COPY
"""


@libclang
def test_kernels_are_seen_as_the_compiler_sees_them(tmp_path):
    write(tmp_path / "body.h", BODY)
    path = write(tmp_path / "k.hip", SPELLINGS)
    formats = {"macros": "f64", "v1::ops::aliases": "f16", "chosen": "i16", "made_copy": "ui8"}
    draft, text = draft_of(path)
    assert listed(text) == [*formats, "reference", "included"]
    assert draft["kernel"]["block"] == [128]
    for name, expected in {**formats, "included": "f32"}.items():
        draft, _ = draft_of(path, "--kernel", name)
        assert draft["inputs"]["x"]["type"] == draft["outputs"]["y"]["type"] == expected
        assert draft["kernel"]["grid"][0].startswith("ceil(n / ")
    passes(path, "--kernel", "alias")


@libclang
def test_settings_are_used_and_written_into_the_draft(tmp_path):
    (tmp_path / "inc").mkdir()
    write(tmp_path / "inc/body.h", BODY)
    path = write(tmp_path / "k.hip", SPELLINGS)
    settings = ["--set", f"kernel.include={tmp_path}/inc", "--set", "kernel.defines.WIDE=1"]
    draft = passes(path, "--kernel", "chosen", *settings, "--set", "kernel.flags=[-Wall]")
    assert draft["outputs"]["y"]["type"] == "f64"
    assert (draft["kernel"]["include"], draft["kernel"]["flags"]) == (["inc"], ["-Wall"])
    assert "cannot set m" in hiplens("new", path, "--set", "m=4", status=2).stderr

    entry = {"directory": str(tmp_path), "file": "k.hip", "command": "hipcc -Iinc -DWIDE k.hip"}
    write(tmp_path / "compile_commands.json", json.dumps([entry]))
    draft, _ = draft_of(path, "--kernel", "chosen")
    assert draft["outputs"]["y"]["type"] == "f64"
    assert "defines" not in draft["kernel"]


TEMPLATES = """
    #include <type_traits>
    template <class T, int Width>
    __global__ std::enable_if_t<(Width > 0)> copy(const T *x, T *y)
    {
        y[threadIdx.x] = x[threadIdx.x];
    }
    template <int N> __device__ float times(float x) { return N * x; }
    template <class T, float (*F)(float), class... More> __global__ void map(T *y, int n)
    {
        y[0] = F(n);
    }
    template <class T> void go(T *y, int n) { map<T, times<2>><<<n, sizeof(T) * 8>>>(y, n); }
    template void go(short *, int);
    template __global__ void map<int, times<3>, char, bool>(int *, int);
    void twice(double *y) { go(y, 1); }
    __global__ void reference(const double *x, double *y)
    {
        for (int i = 0; i < 256; i++)
            y[i] = x[i];
    }
"""


@libclang
def test_instances_are_listed_chosen_and_guessed(tmp_path):
    path = write(tmp_path / "k.hip", TEMPLATES)
    draft, text = draft_of(path, "--kernel", "<double")
    assert sorted(listed(text)) == [
        "copy",
        "map<double, &times<2>>",
        "map<int, &times<3>, char, bool>",
        "map<short, &times<2>>",
        "reference",
    ]
    assert (draft["kernel"]["block"], draft["kernel"]["grid"]) == ([64], ["n"])
    assert "part of 2 kernels" in hiplens("new", path, "--kernel", "times<2", status=2).stderr
    assert draft_of(path, "--kernel", "copy<long, 2>")[0]["inputs"]["x"]["type"] == "i64"
    assert "not an instance" in hiplens("new", path, "--kernel", "copy<int, 0>", status=2).stderr
    assert passes(path)["kernel"]["entry"] == "copy<float, 256>"
    assert "256>  # guess" in path.with_name("draft.yaml").read_text()


@libclang
def test_a_type_from_error_recovery_is_never_drafted_in_silence(tmp_path):
    source = """
        #include <absent/types.h>
        typedef absent_t real;
        using again = real;
        __global__ void k(const absent_t *x, again *y, const int *z, real a) {}
        template <class T> __global__ void t(T *y) {}
        template <class T> void inner(T *y) { t<T><<<1, 1>>>(y); }
        void go(real *p) { inner<real>(p); }"""
    _, text = draft_of(write(tmp_path / "k.hip", source))
    lines = {line.split(":")[0].strip(): line for line in text.splitlines()}
    assert [name for name in "xyza" if "did not compile" in lines[name]] == ["x", "y", "a"]
    assert "absent/types.h" in text
    assert listed(text) == ["k", "t"]


@libclang
def test_launches_are_read_through_pytorchs_dispatch(tmp_path):
    source = """
        #include <torch/extension.h>
        template <class T> __global__ void rows(T *y, int d, int half, int count) {}
        void go(torch::Tensor &y) {
            int d = y.size(-1), count = y.numel() / d;
            dim3 block(std::min(d, 512));
            AT_DISPATCH_FLOATING_TYPES_AND_HALF(y.scalar_type(), "rows", [&] {
                rows<<<count, block, 0, at::cuda::getCurrentCUDAStream()>>>(
                    y.data_ptr<scalar_t>(), d, d / 2, count);
            });
        }"""
    draft, text = draft_of(write(tmp_path / "k.cu", source), "--kernel", "Half")
    assert listed(text) == ["rows<float>", "rows<double>", "rows<c10::Half>"]
    assert draft["outputs"]["y"]["type"] == "f16"
    kernel = draft["kernel"]
    assert (kernel["block"], kernel["grid"]) == (["min(d, 512)"], ["count"])
    assert kernel["args"] == ["y", "d", "floor(d / 2)", "count"]


@libclang
def test_a_launch_names_its_instance_though_its_arguments_do_not_compile(tmp_path):
    source = """
        #include <torch/extension.h>
        template <class T, int B> __global__ void named(T *y) {}
        template <class T, int B> __global__ void local(T *y) {}
        void go(torch::Tensor x) {
            using Own = float;
            auto y = torch::empty({x.size(0)}, x.options());
            named<c10::BFloat16, 64><<<1, 64>>>(y.data_ptr<c10::BFloat16>());
            local<Own, 64><<<1, 64>>>(y.data_ptr<Own>());
        }"""
    draft, _ = draft_of(write(tmp_path / "k.cu", source))
    assert draft["kernel"]["entry"] == "named<c10::BFloat16, 64>"
    assert draft["outputs"]["y"]["type"] == "bf16"
    assert "guess: the template's" in draft_of(tmp_path / "k.cu", "--kernel", "local")[1]


GATED = """
    #include <torch/extension.h>
    template <class T> __global__ void gelu_tanh_and_mul(T *out, const T *in, int d, long step) {
        for (int i = threadIdx.x; i < d; i += blockDim.x) {
            float x = in[blockIdx.x * step + i], up = in[blockIdx.x * step + d + i];
            float inner = 0.79788456f * (x + 0.044715f * x * x * x);
            out[blockIdx.x * d + i] = x / 2 * (1 + tanhf(inner)) * up;
        }
    }
    void go(torch::Tensor &out, torch::Tensor &in) {
        int d = in.size(-1) / 2, rows = in.numel() / in.size(-1);
        gelu_tanh_and_mul<<<rows, 256 / in.element_size()>>>(
            out.data_ptr<float>(), in.data_ptr<float>(), d, in.stride(STRIDED));
    }"""


@libclang
def test_a_pytorch_tensors_sizes_are_those_of_the_operations(tmp_path):
    path = write(tmp_path / "k.cu", GATED.replace("STRIDED", "-2"))
    draft = passes(path, "--op", "gated_activation")
    assert draft["params"]["fn"] == "gelu_tanh"
    assert (draft["kernel"]["block"], draft["kernel"]["grid"]) == ([64], ["prod(x.shape[:-1])"])
    write(path, GATED.replace("STRIDED", "2"))  # an axis that the operation's tensor lacks
    assert "strides[2]" not in draft_of(path, "--op", "gated_activation")[1]


@libclang
@pytest.mark.parametrize(
    "names", ["seqlen_q seqlen_k num_heads softmax_scale batch_size", "qLen kvLen H sm_scale B"]
)
def test_names_and_template_arguments_find_the_operations_params(tmp_path, names):
    q, k, heads, scale, batch = names.split()
    source = f"""
        #define TENSORS const float *q, const float *k, const float *v, float *o
        template <class T, int BLOCK_M, int D, bool IS_CAUSAL>
        __global__ void flash(TENSORS, int {k}, int {heads}, int {q}, float {scale}) {{}}
        __global__ void flash_alone(TENSORS) {{
            int head_idx = blockIdx.x, batch_id = blockIdx.y, query = blockIdx.z;
        }}
        void go(TENSORS, int {batch}, int w, int x, int y) {{
            constexpr int S = 16;
            flash<dim3, 16, 32, true><<<dim3((y + S - 1) / S, x, {batch}), 64>>>(
                q, k, v, o, w, x, y, 0.125f);
        }}"""
    path = write(tmp_path / "k.hip", source)
    draft, _ = draft_of(path, "--kernel", "flash<dim3")
    assert draft["extends"] == "attention"
    assert draft["params"] == {"type": "f32", "head_dim": 32, "causal": True}
    kernel = draft["kernel"]
    assert kernel["entry"] == "flash<dim3, 16, ${head_dim}, ${causal}>"
    assert kernel["grid"] == ["ceil(queries / 16)", "heads", "batch"]
    assert kernel["args"][4:] == ["keys", "heads", "queries", "scale"]
    assert draft_of(path, "--kernel", "alone")[0]["kernel"]["grid"] == ["heads", "batch", "queries"]


@libclang
def test_an_output_that_is_added_to_starts_at_zero(tmp_path):
    source = """
        __global__ void k(const float *a, const float *b, float *sum, int n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n)
                atomicAdd(sum, a[i] * b[i]);
        }"""
    draft = passes(write(tmp_path / "k.hip", source), "--op", "dot")
    assert draft["outputs"] == {"c": {"generator": "zeros"}}


@libclang
def test_structs_null_and_a_launch_through_a_wrapper(tmp_path):
    source = """
        struct Job { const float *in; float *sum; const float *bias; int n; };
        __device__ void put(float *to, float value) { *to += value; }
        __global__ void k(Job job) {
            int i = (blockIdx.x * blockDim.x + threadIdx.x);
            if (i < job.n)
                put(job.sum + i, job.in[i] + (job.bias ? job.bias[i] : 0));
        }
        struct Shape { dim3 grid, block; Shape(dim3 g, dim3 b) : grid(g), block(b) {} };
        template <class K, class... A> void launch(K kernel, const Shape &shape, A &&...all) {
            kernel<<<shape.grid, shape.block>>>(all...);
        }
        void go(const float *in, float *sum, int count) {
            Job job = {in, sum, nullptr};
            job.n = count;
            launch(k, Shape((count + 31) / 32, 32), job);
        }
        __global__ void reference(const double *in, double *sum, int n) {
            while (n--) sum[n] += in[n];
        }"""
    draft = passes(write(tmp_path / "k.hip", source))
    kernel = draft["kernel"]
    assert kernel["args"] == [{"in": "in_", "sum": "sum", "bias": None, "n": "n"}]
    assert (kernel["block"], kernel["grid"]) == ([32], ["ceil(n / 32)"])
    assert "generator" in draft["outputs"]["sum"]


@libclang
@pytest.mark.parametrize(
    "setup",
    [
        "int g = n + 255; g /= 256;",
        "int g = n; if (g > 9) g = 9;",
        "dim3 g(n); if (n) g.y = 2;",
        "int g = n; void ask(int &); ask(g);",
        "int g = n; n *= 2;",
    ],
)
def test_a_size_that_may_have_changed_is_not_taken(tmp_path, setup):
    source = f"__global__ void k(int *y, int n) {{}} void go(int *y, int n) {{ {setup} "
    _, text = draft_of(write(tmp_path / "k.hip", source + "k<<<g, 8>>>(y, n); }"))
    assert "grid: [1]  # guess" in text


@pytest.fixture
def install(tmp_path):
    """A copy of the programs, in which the helper is missing."""
    for name in ("bin/hiplens", "libexec/hiplens/hiplens-worker"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(PREFIX / name, tmp_path / name)
    os.symlink(PREFIX / "share", tmp_path / "share")
    return tmp_path


def test_without_libclang_the_compiler_gives_the_signature(install, source, monkeypatch):
    monkeypatch.setattr(support, "HIPLENS", install / "bin/hiplens")
    write(install / "body.h", BODY)
    draft = passes(write(install / "k.hip", SPELLINGS), "--kernel", "chosen")
    assert draft["outputs"]["argument2"]["type"] == "i16"
    draft, text = draft_of(source, "--kernel", "mine::product<double>", "--op", "matmul")
    assert draft["kernel"]["args"] == ["m", "n", "k", "a", "b", "c"]
    assert draft["params"]["type"] == "f64"
    assert "without libclang" in text


def test_a_crash_of_the_helper_is_one_error(install, source, monkeypatch):
    monkeypatch.setattr(support, "HIPLENS", install / "bin/hiplens")
    write(install / HELPER, "#!/bin/sh\nkill -SEGV $$\n").chmod(0o755)
    assert "Segmentation fault" in hiplens("new", source, status=2).stderr
