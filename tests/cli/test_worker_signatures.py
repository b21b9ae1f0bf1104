"""Arguments reach a kernel as the types that it declares. The kernel writes back what it got."""

import pytest
from kernel_files import echo
from support import run_one

HEADERS = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n#include <hiplens/formats.h>\n"
HALVES = {"inputs": {"x": {"type": "f16", "shape": [2], "generator": "ones"}}}


def test_scalars(tmp_path):
    source = """
        enum class Mode : short { off, on = -300 };
        struct Empty { __device__ int operator()() const { return 9; } };
        __global__ void echo(char c, double d, bool b, Empty e, Mode m, __half h, size_t n,
                             hiplens::bf16 g, unsigned char u, double *__restrict__ y)
        {
            double got[] = {double(c), d, double(b), double(e()), double(short(m)),
                            __half2float(h), double(n), hiplens::value(g), double(u)};
            for (int i = 0; i < 9; i++)
                y[i] = got[i];
        }
        """
    args = [-3, 0.1, True, [], -300, 1.5, 2**40, -2.5, 200, "y"]
    want = [-3, 0.1, 1, 9, -300, 1.5, 2**40, -2.5, 200]
    assert run_one(echo(tmp_path, HEADERS + source, want, args))["verdict"] == "pass"


def test_structs_and_vectors(tmp_path):
    source = """
        struct Inner { char c; double d; bool b; };
        struct alignas(32) Outer { Inner inner; const __half *x; short s[3]; float2 v; __half h; };
        struct Dims { int shape[4]; long strides[4]; };
        __global__ void echo(char first, Outer o, int4 v, dim3 d, Dims dims, double *y)
        {
            double got[] = {double(o.inner.c), o.inner.d, double(o.inner.b), __half2float(o.x[1]),
                            double(o.s[2]), o.v.y, __half2float(o.h), double(v.z), double(v.w),
                            double(d.z), double(dims.shape[2]), double(dims.strides[1])};
            for (int i = 0; i < 12; i++)
                y[i] = got[i];
        }
        """
    outer = [1, 2.5, True, "x", 3, 4, 5, 6, 7, 8]
    args = [0, outer, [1, 2, 3], [4, 5, 6], [[2, 3], [3, 1]], "y"]
    want = [1, 2.5, 1, 1, 5, 7, 8, 3, 0, 6, 0, 1]
    assert run_one(echo(tmp_path, HEADERS + source, want, args, HALVES))["verdict"] == "pass"


def test_a_short_dim3_and_a_workspace_of_bytes(tmp_path):
    source = "__global__ void echo(dim3 d, float *w, double *y) { *w = d.y; *y = *w * d.z; }"
    workspace = {"w": {"type": "ui8", "shape": [4]}}
    config = echo(tmp_path, HEADERS + source, [3], [[2, 3], "w", "y"], workspace=workspace)
    assert run_one(config)["verdict"] == "pass"


def test_whole_program_with_macros(tmp_path):
    source = """
        #include <hip/hip_runtime.h>
        #include <iostream>
        #include <vector>
        using namespace std;
        #define T float
        #define N 3
        #define value(x) (x)
        #define table nonsense nonsense
        namespace deep {
        template <typename U, int M> static __global__ void echo(double *y, U u)
        {
            *y = value(u) * M + FROM_CONFIG;
        }
        }
        __global__ void other(int) {}
        int main()
        {
            vector<double> host(1);
            double *y;
            hipDeviceProp_t properties;
            if (hipGetDeviceProperties(&properties, 0) || hipMalloc(&y, 8) != hipSuccess)
                cout << properties.gcnArchName << hipGetErrorString(hipGetLastError()) << endl;
            hipLaunchKernelGGL(other, dim3(1), dim3(1), 0, 0, 1);
            deep::echo<double, 1><<<1, 1>>>(y, 2);
            return hipMemcpy(host.data(), y, 8, hipMemcpyDeviceToHost);
        }
        """
    launch = {"entry": "deep::echo<T, N>", "defines": {"FROM_CONFIG": "fmax(1.0, 2.0)"}}
    config = echo(tmp_path / "é $x", source, [3.5], ["y", 0.5], **launch)
    assert run_one(config)["verdict"] == "pass"


def test_variables_are_filled_and_reset(tmp_path):
    source = """
        #include <hip/hip_runtime.h>
        namespace tables { static __constant__ short weights[2][2]; }
        __device__ int counter = 5;
        __device__ int zeroed;
        __global__ void echo(double *y)
        {
            y[0] = tables::weights[1][0];
            y[1] = counter++;
            y[2] = zeroed++;
        }
        """
    config = echo(tmp_path, source, [-3, 5, 0], ["y"], symbols={"tables::weights": [1, 2, -3, 4]})
    assert run_one(config, "--repeat", 3)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("entry", "said"),
    [("missing", "missing"), ("helper", "helper"), ("echo", "const float *")],
)
def test_mistakes_are_placed_in_the_config(tmp_path, entry, said):
    source = """
        #include <hip/hip_runtime.h>
        __device__ void helper(const __half *, double *) {}
        __global__ void echo(const float *, double *) {}
        """
    config = echo(tmp_path, HEADERS + source, [0], ["x", "y"], HALVES, entry=entry)
    reason = run_one(config, status=2)["reason"]
    assert "echo.yaml:" in reason
    assert said in reason


def test_padding_is_never_taken_for_a_member(tmp_path):
    # Each second member lies where the next struct has padding.
    source = """
        struct Shorts { char first; short second; short rest[6]; };
        struct Ints { char first; int second; int rest[2]; };
        struct Doubles { char first; double second; };
        __global__ void echo(Shorts s, Ints i, Doubles d, double *y)
        {
            y[0] = s.second, y[1] = i.second, y[2] = d.second;
        }
        """
    config = echo(tmp_path, HEADERS + source, [2, 3, 4], [[1, 2], [1, 3], [1, 4], "y"])
    assert run_one(config)["verdict"] == "pass"
