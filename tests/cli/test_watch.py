"""--watch records what each thread of a block holds, and changes nothing else."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import FULL, devices, hiplens, run_one, sets, write

CONFIG = """
params: {blocks: 3, wrong: -1}
inputs:
  x: {type: f32, shape: [blocks * 8], generator: ones}
outputs:
  y: {type: f32, shape: [blocks * 8]}
reference: {source: copy.hip, entry: copy, block: [8], grid: [blocks], args: [x, y]}
kernel:
  source: k.hip
  entry: k
  defines: {Filler: float}  # a name that the probe uses too
  block: [8]
  grid: [blocks]
  args: [x, y, wrong]
"""

COPY = """
__global__ void copy(const double *x, double *y)
{
    y[blockIdx.x * 8 + threadIdx.x] = x[blockIdx.x * 8 + threadIdx.x];
}
"""

HEADER = """
#pragma once
template <class V> __host__ __device__ constexpr V twice(V v)
{
    return v + v; // twice
}
static_assert(twice(2) == 4, "");
__device__ inline int same(int v) { return v; } // same
"""

PLACES = """
#include "inner/outer.h"
#include "inner/twice.h"
#define STEP(v) \\
    v++ // macro

__global__ void k(const Filler *x, Filler *y, int wrong) // signature
{
    int t = threadIdx.x, n = 0, at = blockIdx.x * 8 + t;
    if (t % 2)
        if (t < 4)
            n += 1; // inner if
        else // inner else
            n += 2;
    else if (t == 0) // else if
        n += 4;
    else
    { // brace
        n += 8;
    }
    if (t < 6) {
        STEP(n);
    } else { // closing else
        n += 16;
    } // closing
#pragma unroll
    for (int i = 0; i < 2; i++) // pragma
#ifdef __clang__
#pragma unroll
#endif
        for (int j = 0; j < t % 3; j++) // nested pragma
            n += 32; // loop
    switch (t) {
    case 1:
    case 2: // label
        n += 256;
        break;
    default: n += 512; // default
    }
    int turn = 0;
    do
        turn++;
    while (turn < 2); // while
    auto add = [&](int more) {
        n += more; // lambda
    };
    add(same(twice(t)) +
        (int)twice(0.5f)); // continued
    y[at] = x[at] + (at == wrong) + (n < 0); // last
}
"""

TYPES = """
#include <hip/hip_fp16.h>
#include <hiplens/formats.h>
enum class Colour : short { red = -3 };
struct Inner { short low; double high[2]; };
struct Outer { int count; Inner inner; const float *from; hiplens::f8E4M3FN small; bool flag; };

__global__ void k(const float *x, float *y, int wrong)
{
    __shared__ float tile[8];
    int t = threadIdx.x, at = blockIdx.x * 8 + t;
    float sometimes;
    int count;
    if (t % 2) {
        sometimes = tile[t] = t == 1 ? nanf("") : t;
        count = t;
    }
    Outer outer = {t, {-2, {0.1, 1e300}}, x + t, hiplens::convert<hiplens::f8E4M3FN>(1.75f), true};
    int square[2][2] = {{t, 1}, {2, 3}};
    y[at] = x[at]; // last
}
"""

THREADS = range(8)


class Project:
    def __init__(self, folder, source):
        self.folder = folder
        self.files = {
            "k.hip": write(folder / "k.hip", source),
            "twice.h": write(folder / "inner/twice.h", HEADER),
        }
        write(folder / "inner/outer.h", '#include "twice.h"\n')
        write(folder / "copy.hip", COPY)
        self.config = write(folder / "k.yaml", CONFIG)

    def place(self, comment):
        """FILE:LINE of the line that ends with this comment."""
        (found,) = (
            f"{name}:{number}"
            for name, path in self.files.items()
            for number, line in enumerate(path.read_text().splitlines(), 1)
            if line.endswith(f"// {comment}")
        )
        return found

    def options(self, watches):
        return [f"--watch={self.place(comment)}:{text}" for comment, text in watches]

    def watch(self, watches, *more, status=0):
        return run_one(self.config, *self.options(watches), *more, status=status)


def by_thread(watch):
    """Each thread's values, in the order of its hits."""
    assert "error" not in watch, watch["error"]
    found = {}
    for entry in watch["values"]:
        hits = found.setdefault(entry["thread"][0], [])
        assert entry["hit"] == len(hits)
        hits.append(entry["value"])
    return found


def each(value, threads=THREADS):
    return {t: value(t) for t in threads}


def check_places(project, *more):
    before = {path: path.read_bytes() for path in project.folder.glob("**/*.h*")}
    branches = [5, 2, 9, 2, 9, 3, 24, 18]
    last = [branches[t] + 64 * (t % 3) + (256 if t in (1, 2) else 512) + 2 * t + 1 for t in THREADS]
    expected = {
        ("inner if", "n"): each(lambda t: [0], [1, 3]),
        ("inner else", "t"): each(lambda t: [t], [5, 7]),
        ("else if", "t"): each(lambda t: [t], [0, 2, 4, 6]),
        ("brace", "t"): each(lambda t: [t], [2, 4, 6]),
        ("closing else", "n"): {6: [8], 7: [2]},
        ("closing", "n"): {6: [24], 7: [18]},
        ("pragma", "n"): each(lambda t: [branches[t]]),
        ("nested pragma", "i"): each(lambda t: [0, 1]),
        ("loop", "10 * i + j"): {
            t: [0, 10] if t % 3 == 1 else [0, 1, 10, 11] for t in (1, 2, 4, 5, 7)
        },
        ("label", "t"): {1: [1], 2: [2]},
        ("default", "t // a comment"): each(lambda t: [t], [0, 3, 4, 5, 6, 7]),
        ("while", "turn"): each(lambda t: [1, 2]),
        ("lambda", "more"): each(lambda t: [2 * t + 1]),
        ("twice", "v"): each(lambda t: [t, 0.5]),
        ("same", "v"): each(lambda t: [2 * t]),
        ("last", "n"): each(lambda t: [last[t]]),
    }
    result = project.watch(expected, *more)
    assert dict(zip(expected, map(by_thread, result["watches"]), strict=True)) == expected
    assert result["verdict"] == "pass" and "watch_warning" not in result
    assert before == {path: path.read_bytes() for path in before}


def check_types(project, *more, named=True, junk=True):
    third = float(np.float16(1 / 3))
    inner = [-2, 0.1, 1e300]
    expected = {
        "(signed char)-t": lambda t: -t,
        "~0ull - t": lambda t: str(2**64 - 1 - t),
        "(long long)(1ull << 63) + t": lambda t: t - 2**63,
        "t > 2": lambda t: t > 2,
        "Colour::red": lambda t: -3,
        "__float2half(1.0f / 3)": lambda t: third,
        "__floats2half2_rn(t, -INFINITY)": lambda t: [t, "-inf"],
        "make_float3(t, 0.5f, -2)": lambda t: [t, 0.5, -2],
        "&y[at] - 1": lambda t: {"tensor": "y", "offset": 7 + t, "byte_offset": 28 + 4 * t},
        "square": lambda t: [t, 1, 2, 3],
        "outer": lambda t: [
            t,
            *inner,
            {"tensor": "x", "offset": t, "byte_offset": 4 * t},
            1.75,
            True,
        ],
    }
    if junk:
        expected |= {
            "sometimes": lambda t: "unset" if t % 2 == 0 else "nan" if t == 1 else t,
            "tile[t]": lambda t: "unset" if t % 2 == 0 else "nan" if t == 1 else t,
            "count": lambda t: t if t % 2 else "unset",
            "-((__int128)t << 100)": lambda t: str(-(t << 100)) if t else 0,
            "(__bf16 __attribute__((ext_vector_type(2)))){1.5f, (__bf16)t}": lambda t: [1.5, t],
        }
    result = project.watch([("last", text) for text in expected], "--block=1", *more)
    found = dict(zip(expected, result["watches"], strict=True))
    for text, value in expected.items():
        assert by_thread(found[text]) == {t: [value(t)] for t in THREADS}, text
    assert found["square"]["components"] == ["[0][0]", "[0][1]", "[1][0]", "[1][1]"]
    assert found["square"]["type"] == "int[2][2]"
    assert found["make_float3(t, 0.5f, -2)"]["components"] == [".x", ".y", ".z"]
    names = [".count", ".inner.low", ".inner.high[0]"] if named else [".0", ".1.0", ".1.1"]
    assert found["outer"]["components"][:3] == names


@pytest.mark.emu
@pytest.mark.parametrize("engine", ["source", "machine"] if FULL else ["source"])
def test_a_probe_runs_just_before_its_line(tmp_path, engine):
    check_places(Project(tmp_path, PLACES), "--device=emu", f"--engine={engine}")


@pytest.mark.emu
@pytest.mark.parametrize("engine", ["source", "machine"] if FULL else ["machine"])
def test_values_are_exact(tmp_path, engine):
    check_types(Project(tmp_path, TYPES), "--device=emu", f"--engine={engine}")


@pytest.mark.emu
def test_structs_are_read_without_clangs_help(tmp_path):
    portable = "--set=kernel.defines._HIPLENS_PORTABLE_REFLECTION=1"
    check_types(Project(tmp_path, TYPES), "--device=emu", portable, named=False)


@pytest.mark.gpu
@pytest.mark.parametrize("compiler", ["rtc", "full"])
def test_watches_on_a_gpu(tmp_path, compiler):
    choice = f"--set=kernel.compiler={compiler}"
    check_places(Project(tmp_path / "places", PLACES), choice)
    project = Project(tmp_path / "types", TYPES)
    amd = run_one(project.config, choice)["device"].startswith("hip")
    check_types(project, choice, named=amd, junk=False)


@pytest.mark.emu
@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
@pytest.mark.parametrize("compiler", ["rtc", "full"] if FULL else ["rtc"])
def test_probes_compile_for_cuda(tmp_path, compiler):
    """It needs no GPU: the emulator's run leaves the copy with the probes in the cache."""
    copies = Path(os.environ["XDG_CACHE_HOME"], "hiplens/probed")
    checks = [(TYPES, lambda project: check_types(project, "--device=emu", junk=False))]
    checks += [(PLACES, lambda project: check_places(project, "--device=emu"))] * FULL
    for number, (source, check) in enumerate(checks):
        project = Project(tmp_path / str(number), source)
        check(project)
        (copy,) = (
            path for path in copies.glob("*.hip") if f"{project.folder}/" in path.read_text()
        )
        options = sets(kernel__source=copy, kernel__compiler=compiler)
        built = json.loads(
            hiplens("compile", project.config, "--arch=sm_90", "--json", *options).stdout
        )
        assert built["entries"][0]["compiler"].startswith("nvrtc" if compiler == "rtc" else "nvcc")


PRODUCT = """
#include <hip/hip_runtime.h>
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
__global__ void k(const float *x, float *y, int wrong)
{
    Vector<_Float16, HELD> a[2], b[2];
    Vector<float, SUMS> d = {};
    for (int step = 0; step < 2; step++) {
        for (int i = 0; i < HELD; i++) {
            unsigned seed = ((threadIdx.x %% SUPPLIERS * 2 + step) * HELD + i + 1) * 2654435761u;
            a[step][i] = seed >> 28;
            b[step][i] = seed * seed >> 28;
        }
        d = __builtin_amdgcn_%s(a[step], b[step], d%s);
    }
    if (threadIdx.x < 8) // last
        y[blockIdx.x * 8 + threadIdx.x] = 1 + (d[0] < 0);
}
"""

INSTRUCTIONS = [
    ("gfx942", "mfma_f32_32x32x8f16", 64),
    ("gfx1100", "wmma_f32_16x16x16_f16_w32", 32),
    ("gfx90a", "mfma_f32_16x16x16f16", 64),
    ("gfx1201", "wmma_f32_16x16x16_f16_w32_gfx12", 32),
]


@pytest.mark.emu
@pytest.mark.parametrize(("arch", "builtin", "wave"), INSTRUCTIONS[: None if FULL else 1])
def test_fragments_make_the_matrices_that_were_multiplied(tmp_path, arch, builtin, wave):
    size, depth = map(int, re.search(r"x(\d+)x(\d+)", builtin).groups())
    suppliers = 16 if arch == "gfx1100" else wave
    project = Project(tmp_path, PRODUCT % (builtin, ", 0, 0, 0" * ("mfma" in builtin)))
    options = sets(
        kernel__block=[wave],
        kernel__defines__HELD=size * depth // suppliers,
        kernel__defines__SUMS=size * size // wave,
        kernel__defines__SUPPLIERS=suppliers,
    )
    watches = [("last", name) for name in "abd"]
    found = []
    for number, operand in enumerate("ABD"):
        more = [f"--device=emu:{arch}", f"--matrix={operand}{size}"]
        result = project.watch(watches, *options, *more)
        (matrix,) = result["watches"][number]["matrices"]
        found.append(np.array(matrix["rows"]))
    a, b, d = found
    assert a.shape == (size, 2 * depth) and np.array_equal(a @ b, d) and not np.array_equal(d, d.T)
    row = rf"wave 0, hit 0, row 5, lanes \d+-\d+ +{d[5, 0]:g} +{d[5, 1]:g} "
    assert re.search(row, result["details"])
    # Only RDNA 4 packs sums of 16 bits, as `a` would be.
    refused = f"cannot be a fragment of D{size} on {arch}" in result["details"]
    assert refused == (arch != "gfx1201")


def test_a_bad_watch_says_why_and_spares_the_others(tmp_path):
    project = Project(tmp_path, "#include <torch/all.h>\nvoid host(torch::Tensor);\n" + PLACES)
    start = int(project.place("continued").split(":")[1]) - 1
    errors = {
        ("last", "turnn"): "undeclared identifier 'turnn'|\"turnn\" is undefined",
        ("lambda", "__syncthreads()"): "it has no value",
        ("continued", "n"): f"continues the statement that starts at line {start}",
        ("macro", "v"): "belongs to the preprocessor",
        ("signature", "wrong"): "not in the body of a function",
        ("while", "x[t"): r"its \[ has no match",
    }
    elsewhere = ["--watch=copy.hip:3:x", "--watch=none.h:1:x"]
    result = project.watch([*errors, ("last", "turn")], *elsewhere, status=2)
    *failed, good, unrelated, missing = result["watches"]
    for (comment, text), watch in zip(errors, failed, strict=True):
        assert f"{project.place(comment)}: cannot watch '{text}': " in watch["error"]
        assert re.search(errors[comment, text], watch["error"])
    assert "no #include leads" in unrelated["error"] and "no such file" in missing["error"]
    assert by_thread(good) == each(lambda t: [2])
    assert result["verdict"] == "pass" and "compiled without these headers" in result["log"]
    assert "hiplens_probe" not in str(result)


def test_the_default_block_wrote_the_first_wrong_element(tmp_path):
    project = Project(tmp_path, PLACES)
    options = [project.config, *project.options([("loop", "at + j")])]
    text = hiplens("run", "--no-timing", "--set=wrong=19", *options, status=1).stdout
    if not any(name.startswith("emu") for name in devices()):
        assert "in block 0, since finding who wrote the first wrong element needs a trace" in text
        text = hiplens("run", "--no-timing", "--block=2", *options).stdout
    else:
        assert "watch 'at + j' in block 2, which wrote the first wrong element" in text
    rows = [line.split() for line in text.splitlines()]
    assert ["thread", "1", "17", "17", ".", "."] in rows
    assert ["thread", "2", "18", "19", "18", "19"] in rows
    assert run_one(*options)["watches"][0]["block"] == [0, 0, 0]
    assert "the grid is 3 x 1 x 1" in run_one(*options, "--block=0,1", status=2)["details"]


@pytest.mark.emu
@pytest.mark.parametrize("engine", ["source", "machine"])
def test_a_crash_keeps_the_values_until_then(tmp_path, engine):
    source = """
    __global__ void k(const float *x, float *y, int wrong)
    {
        for (long i = 0; i < 4; i++) {
            long at = blockIdx.x == 1 && i == 2 ? 1L << 40 : i;
            y[threadIdx.x] = ((const volatile float *)x)[at]; // crash
        }
    }
    """
    result = Project(tmp_path, source).watch([("crash", "at")], "--engine", engine, status=1)
    (watch,) = result["watches"]
    assert result["verdict"] == "fault" and watch["block"] == [1, 0, 0]
    assert by_thread(watch)[0] == [0, 1, 2**40]
    assert "crashed" in result["watch_warning"] and "watch_changed_verdict" not in result


def test_side_effects_and_the_memory_limit_are_reported(tmp_path):
    loop = """int page[1024] = {};
    while (page[0] < 300)
        page[0]++; // busy
    """
    source = TYPES.replace("    y[at]", loop + "y[at]")
    result = Project(tmp_path, source).watch([("last", "at ^= t == 3"), ("busy", "page")])
    assert result["verdict"] == "pass" and result["watch_changed_verdict"]
    assert "1 element is wrong with the watches, and 0 without" in result["watch_warning"]
    effect, busy = result["watches"]
    assert busy["truncated"] and "truncated" not in effect
    recorded = [value[0] for value in by_thread(busy)[7]]
    assert recorded == list(range(len(recorded))) and 250 <= len(recorded) < 256
    assert "reached its limit of 8" in result["details"] and "300 hits" in result["details"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--watch=k.hip:x", "needs FILE:LINE:EXPR"),
        ("--watch=k.hip:0:x", "needs FILE:LINE:EXPR"),
        ("--block=1,-2", "is not a block"),
        ("--matrix=D33", "is not an operand"),
        ("--block=1", "--block needs a --watch"),
    ],
)
def test_bad_options(option, message):
    assert message in hiplens("run", "matmul", option, status=2).stderr
