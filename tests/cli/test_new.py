"""Drafting a config from a kernel's file."""

import math

import pytest
import yaml
from support import hiplens, run_one, write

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


@pytest.mark.parametrize(
    "options", [["--op", "matmul"], ["--kernel", "vector_add"], ["--kernel", "scale_rows"]]
)
def test_a_draft_runs_as_it_is(source, options):
    config = source.with_name("draft.yaml")
    hiplens("new", source, *options, "--save", config)
    assert "# guess" in config.read_text()
    assert run_one(config)["verdict"] == "pass"
    assert "exists" in hiplens("new", source, *options, "--save", config, status=2).stderr


def test_the_kernels_are_listed(source):
    text = hiplens("new", source.name, cwd=source.parent).stdout
    assert yaml.safe_load(text)["kernel"]["source"] == source.name
    listed = text.split("--kernel NAME`:\n")[1].split()[1::4]
    assert listed == ["mine::product", "vector_add", "scale_rows", "reference"]


def test_what_does_not_fit_is_explained(source):
    assert (
        "did you mean 'vector_add'"
        in hiplens("new", source, "--kernel", "vectoradd", status=2).stderr
    )
    done = hiplens("new", source, "--kernel", "scale_rows", "--op", "matmul", status=2)
    assert "no pointer for its tensor b" in done.stderr
    empty = write(source.with_name("empty.hip"), "int main() {}")
    assert "no __global__" in hiplens("new", empty, status=2).stderr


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
]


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
