"""hiplens profile, against counts that were published for real GPUs and against LLVM."""

import csv
import itertools
import json
import re

import numpy as np
import pytest
import yaml
from kernel_files import echo
from support import FULL, ROOT, hiplens, sets, write

pytestmark = pytest.mark.emu
wide = pytest.mark.skipif(not FULL, reason="needs HIPLENS_TEST_FULL=1")


def records(*arguments, status=0):
    return list(map(json.loads, hiplens(*arguments, "--json", status=status).stdout.splitlines()))


def profiles(config, *options, arch="gfx942"):
    """The profile of each case."""
    results = records("profile", config, "--device", f"emu:{arch}", *options)
    assert {result["verdict"] for result in results} == {"pass"}
    return [result["profile"] for result in results]


def line_with(profile, text):
    (line,) = (line for line in profile["lines"] if text in line["source"])
    return line


# Lane i of one wave reads or writes at offsets[round, i], for each round.
PROBE = r"""
    #include <hip/hip_runtime.h>
    #ifdef __GFX9__
    #define READ "ds_read_b"
    #define WRITE "ds_write_b"
    #else
    #define READ "ds_load_b"
    #define WRITE "ds_store_b"
    #endif
    #define WAIT "\ns_waitcnt lgkmcnt(0)"
    template <int N> using Words = int __attribute__((ext_vector_type(N)));
    __global__ void echo(double *y, const int *offsets, int rounds, int lanes, int width,
                         int writes)
    {
        int one = 0;
        Words<2> two = {};
        Words<4> four = {};
        for (int round = 0; round < rounds && threadIdx.x < lanes; round++) {
            int at = offsets[round * 64 + threadIdx.x];
            if (width == 4 && !writes)
                asm volatile(READ "32 %0, %1" WAIT : "=v"(one) : "v"(at));
            else if (width == 8 && !writes)
                asm volatile(READ "64 %0, %1" WAIT : "=v"(two) : "v"(at));
            else if (!writes)
                asm volatile(READ "128 %0, %1" WAIT : "=v"(four) : "v"(at));
            else
                asm volatile(WRITE "128 %1, %0" WAIT : : "v"(four), "v"(at));
        }
        *y = 7;
    }
    """


def probe(folder, arch, cases):
    """The totals of each case, which is its offsets, its lanes, its width and whether it writes."""
    listed = []
    for number, (offsets, lanes, width, writes) in enumerate(cases):
        np.save(folder / f"{number}.npy", np.array(offsets, dtype=np.int32))
        values = {"rounds": len(offsets), "lanes": lanes, "width": width, "writes": writes}
        listed.append(values | {"offsets.generator": f"file {number}.npy"})
    names = ["rounds", "lanes", "width", "writes"]
    top = {
        "params": dict.fromkeys(names, 1),
        "inputs": {"offsets": {"type": "i32", "shape": ["rounds", 64], "generator": "zeros"}},
        "cases": listed,
    }
    launch = {"block": ["device.wave"], "shared": 32 << 10}
    config = echo(folder, PROBE, [7], ["y", "offsets", *names], top, **launch)
    return profiles(config, arch=arch)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Tests that share it share their compiled code."""
    return tmp_path_factory.mktemp("profile")


# SQ_LDS_BANK_CONFLICT on an MI300X, from amd-shark-ai's docs/empirical-lds: by width and stride.
MI300X = {
    4: {4: 0, 8: 128, 16: 384, 32: 896, 64: 1920, 128: 3968, 256: 3968, 512: 3968},
    8: {8: 0, 16: 256, 32: 768, 64: 1792, 128: 3840, 256: 3840, 512: 3840},
    16: {16: 0, 32: 512, 64: 1536, 128: 3584, 256: 3584, 512: 3584},
}


def test_the_conflicts_that_an_mi300x_counted(folder):
    published = [(width, *pair) for width, counts in MI300X.items() for pair in counts.items()]
    cases = [([np.arange(64) * stride] * 64, 64, width, 0) for width, stride, _ in published]
    got = [profile["totals"]["lds_conflicts"] for profile in probe(folder, "gfx942", cases)]
    assert got == [count for *_, count in published]


def test_the_conflicts_and_cycles_that_an_mi200_counted(folder):
    """rocprofiler-compute's sample/lds.hip: one lane has 0 and 2, and each further lane adds 1."""
    cases = [([np.arange(64) * 128], lanes, 4, 0) for lanes in range(1, 21)]
    measured = probe(folder, "gfx90a", cases)
    got = [(p["totals"]["lds_conflicts"], p["totals"]["lds_cycles"]) for p in measured]
    assert got == [(lanes - 1, lanes + 1) for lanes in range(1, 21)]
    rules = {rule["subject"]: rule["evidence"] for rule in measured[0]["rules"]}
    assert rules == {"4-byte LDS reads": "unmeasured", "cache lines": "measured"}


def in_a_row(count):
    return [range(first, first + count) for first in range(0, 64, count)]


def crossed(*groups):
    """Each group is the first lanes of its runs of four, in the lower half of a wave."""
    return [
        [half + first + lane for first in group for lane in range(4)]
        for half in (0, 32)
        for group in groups
    ]


EIGHTS = crossed((0, 20), (4, 16), (8, 28), (12, 24))
SIXTEENS = crossed((0, 12, 20, 24), (4, 8, 16, 28))
# Banks and groups of lanes for reads of 4, 8 and 16 bytes, and for writes of 16.
GROUPS = {
    "gfx942": [(32, in_a_row(32)), (32, in_a_row(16)), (32, EIGHTS), (32, in_a_row(8))],
    "gfx950": [(64, in_a_row(64)), (64, in_a_row(32)), (64, SIXTEENS), (32, in_a_row(8))],
    "gfx1100": [(32, in_a_row(32)), (32, in_a_row(16)), (32, EIGHTS), (32, in_a_row(8))],
    "gfx1201": [(32, in_a_row(32)), (32, in_a_row(16)), (32, in_a_row(8)), (32, in_a_row(8))],
}


def conflicts_by_definition(offsets, lanes, width, banks, groups):
    total = 0
    for row, group in itertools.product(offsets, groups):
        words = {row[lane] // 4 + n for lane in group if lane < lanes for n in range(width // 4)}
        total += np.bincount([word % banks for word in words]).max() - 1 if words else 0
    return total


@pytest.mark.parametrize(
    "arch", ["gfx942", *(pytest.param(name, marks=wide) for name in list(GROUPS)[1:])]
)
def test_random_addresses_collide_within_the_published_groups(folder, arch):
    random = np.random.default_rng(17)
    lanes = 61 if arch.startswith("gfx9") else 29
    shapes = [(4, 0), (8, 0), (16, 0), (16, 1)]
    cases = [(random.integers(0, 200, (40, 64)) * size, lanes, size, way) for size, way in shapes]
    measured = probe(folder, arch, cases)
    want = [
        conflicts_by_definition(*case[:3], *rule)
        for case, rule in zip(cases, GROUPS[arch], strict=True)
    ]
    assert [profile["totals"]["lds_conflicts"] for profile in measured] == want
    evidence = [profile["rules"][1]["evidence"] for profile in measured]
    assert evidence[0] == ("disputed" if arch == "gfx950" else "measured")
    assert evidence[1:] == ["measured", "measured", "unmeasured"]


COPY = """
    #include <hip/hip_runtime.h>
    __global__ void copy(const double *x, double *y, int stride)
    {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        double value = x[i * stride];
        y[i] = value;
    }
    """


def copy_config(folder):
    write(folder / "copy.hip", COPY)
    text = """
        params: {n: 1048576, stride: 1}
        inputs: {x: {type: f64, shape: [n * stride], generator: ones}}
        outputs: {y: {type: f64, shape: [n], terms: 0}}
        kernel: &copy
          {source: copy.hip, entry: copy, block: [256], grid: [n / 256], args: [x, y, stride]}
        reference: *copy
        """
    return write(folder / "copy.yaml", text)


@pytest.mark.parametrize(
    ("arch", "reads"),
    [("gfx90a", 131072), ("gfx942", 65536), pytest.param("gfx950", 65536, marks=wide)],
)
def test_the_requests_that_a_copy_made_on_hardware(folder, arch, reads):
    """rocprofiler-compute's recorded counters for its vcopy sample."""
    (profile,) = profiles(copy_config(folder), arch=arch)
    totals, (kernel,) = profile["totals"], profile["kernels"]
    assert (totals["global_read_requests"], totals["global_write_requests"]) == (reads, 131072)
    assert totals["global_bytes_used"] == totals["global_bytes_moved"] == 16 << 20
    assert profile["sampled"] and kernel["observed_blocks"] < kernel["blocks"] == 4096


def test_a_strided_read_is_charged_to_its_line(folder):
    config = copy_config(folder)
    for stride, used, moved in (0, 8 * 16, 128 * 16), (2, 8192, 16384), (32, 8192, 1024 * 128):
        options = sets(n=1024, stride=stride, x__shape="[32768]")
        (profile,) = profiles(config, *options)
        read, written = line_with(profile, "x[i * stride]"), line_with(profile, "y[i] =")
        assert (read["line"], read["file"]) == (5, str(folder / "copy.hip"))
        assert (read["global_bytes_used"], read["global_bytes_moved"]) == (used, moved)
        assert written["global_bytes_moved"] == 8192 and not profile["sampled"]


WORK = """
    #include <hip/hip_runtime.h>
    using Halves = _Float16 __attribute__((ext_vector_type(4)));
    using Floats = float __attribute__((ext_vector_type(4)));
    __global__ void product(double *y, int rounds)
    {
        Floats sum = {};
        Halves ones = {1, 1, 1, 1};
    #pragma nounroll
        for (int round = 0; round < rounds; round++)
            sum = __builtin_amdgcn_mfma_f32_16x16x16f16(ones, ones, sum, 0, 0, 0);
        y[0] = sum[0];
    }
    __global__ void quarter(double *y, double a)
    {
        volatile int own[40];
        own[threadIdx.x % 40] = 1;
        if (threadIdx.x < 16)
            y[1] = fma(a + threadIdx.x, 0.0, a);
    }
    """


def test_steps_loops_lanes_scratch_and_flops(tmp_path):
    product = {"entry": "product", "grid": [2], "args": ["y", 10]}
    steps = [product, {"entry": "quarter", "args": ["y", 7]}, product]
    config = echo(tmp_path, WORK, [160, 7], [])
    document = yaml.safe_load(config.read_text())
    launch = {"source": "echo.hip", "block": [64], "grid": [1]}
    document["kernel"] = {"steps": [launch | step for step in steps]}
    (profile,) = profiles(write(config, yaml.safe_dump(document)), "--assembly")
    first, second = profile["kernels"]
    assert (first["entry"], first["launches"], first["blocks"]) == ("product", 2, 4)
    (loop,) = first["loops"]
    assert loop["iterations"] == loop["totals"]["matrix"] == 40 and "1 matrix" in loop["summary"]
    assert line_with(profile, "mfma")["flops"] == 40 * 2 * 16**3
    (branch,) = (item for item in first["listing"] if item["address"] == loop["last_address"])
    assert branch["target"] == loop["first_address"] and branch["text"].startswith("s_cbranch")
    assert profile["intensity"]["pipe"] == "matrix 16-bit"
    assert profile["intensity"]["ridge"] == pytest.approx(1307.4 / 5.3)

    masked = line_with(profile, "fma(")
    assert masked["active_lanes"] * 4 == masked["lanes"]
    assert second["totals"]["flops"] == 16 * 3
    assert line_with(profile, "own[threadIdx")["scratch_bytes"] == 64 * 4
    assert second["scratch_bytes_per_thread"] >= 160 and not second["loops"]
    for key, total in profile["totals"].items():
        assert total == sum(line[key] for line in profile["lines"])


def llvm_occupancy(arch, *selection):
    """For each case, each entry's figures in LLVM's assembly."""
    return [
        {entry["entry"]: entry for entry in record.get("entries", [])}
        for record in records("compile", *selection, "--arch", arch)
    ]


# Threads, bytes of LDS, and registers to clobber.
FOOTPRINTS = [
    *((256, 0, f"v{count - 1}") for count in (64, 65, 72, 80, 96, 97, 120, 128, 168, 192, 256)),
    *((256, size, "v0") for size in (8192, 8196, 13000, 21504, 21800, 32768, 32772, 65536)),
    *((threads, 6000, "v0") for threads in (64, 128, 192, 320, 704, 1024)),
    (256, 0, "s101"),
    (256, 16384, "v127"),
]


@pytest.mark.parametrize(
    "arch",
    [
        "gfx942",
        *(pytest.param(f"gfx{n}", marks=wide) for n in (908, "90a", 950, 1030, 1100, 1201)),
    ],
)
def test_occupancy_is_llvms(tmp_path, arch):
    footprints = FOOTPRINTS + [(256, 0, 'v40", "a99')] * arch.startswith("gfx9")
    source, steps = "#include <hip/hip_runtime.h>\n", []
    for number, (threads, size, registers) in enumerate(footprints):
        lds = f'__shared__ char lds[{size}]; asm volatile("" :: "v"(lds));' if size else ""
        source += f"""__global__ __launch_bounds__({threads}) void k{number}(double *y)
            {{ {lds} asm volatile("" ::: "{registers}"); *y = 7; }}\n"""
        launch = {"source": "echo.hip", "entry": f"k{number}", "block": [threads], "grid": [1]}
        steps.append(launch | {"args": ["y"]})
    config = echo(tmp_path, source, [7], [])
    document = yaml.safe_load(config.read_text()) | {"kernel": {"steps": steps}}
    write(config, yaml.safe_dump(document))
    (profile,), (llvm,) = profiles(config, arch=arch), llvm_occupancy(arch, config)
    assert len(profile["kernels"]) == len(footprints)
    for kernel, footprint in zip(profile["kernels"], footprints, strict=True):
        occupancy, want = kernel["occupancy"], llvm[kernel["entry"]]
        assert occupancy["compiler_waves"] == want["occupancy"], footprint
        assert occupancy["waves"] == want["occupancy"] or footprint[0] % 256, footprint
        assert kernel["agprs"] == want.get("accumulator_registers", 0)
    if arch != "gfx942":
        return
    found = {f: k["occupancy"] for f, k in zip(footprints, profile["kernels"], strict=True)}
    for footprint, limiter, step in [
        ((256, 0, "v63"), "wave_slots", None),
        ((256, 0, "v96"), "vgprs", {"waves": 5, "registers": 96}),
        ((256, 32768, "v0"), "lds", {"waves": 3, "lds_bytes": 21504}),
        ((256, 0, "s101"), "sgprs", {"waves": 8, "sgprs": 100}),
        ((704, 6000, "v0"), "block_size", None),
        ((256, 16384, "v127"), "lds", {"waves": 5, "lds_bytes": 12800, "registers": 96}),
    ]:
        assert (found[footprint]["limiter"], found[footprint].get("next")) == (limiter, step)


OPERATIONS = sorted(path.stem for path in ROOT.glob("kernels/*/*.yaml"))


@pytest.mark.parametrize("arch", ["gfx942", pytest.param("gfx1100", marks=wide)])
@pytest.mark.parametrize("operation", OPERATIONS if FULL else ["transpose"])
def test_a_shipped_kernels_occupancy_is_llvms(operation, arch):
    selection = [operation, "--kernel", "all"]
    results = records("profile", *selection, "--device", f"emu:{arch}")
    compared = 0
    for result, llvm in zip(results, llvm_occupancy(arch, *selection), strict=True):
        for kernel in result.get("profile", {}).get("kernels", []):
            occupancy, want = kernel["occupancy"], llvm[kernel["entry"]]["occupancy"]
            assert occupancy["compiler_waves"] == want, kernel["entry"]
            if kernel["dynamic_lds_bytes"]:  # which LLVM does not see
                pool, wave = (64 << 10, 64) if arch == "gfx942" else (128 << 10, 32)
                waves = pool // kernel["lds_bytes"] * -(-kernel["threads"] // wave)
                want = min(want, -(-waves // 4))
            assert occupancy["waves"] == want, kernel["entry"]
            compared += 1
    assert compared


TURN = """
    #include <hip/hip_runtime.h>
    #define AT(row, column) {at}
    __global__ __launch_bounds__(256) void turn(const {type} *x, {type} *y)
    {{
        __shared__ {type} spare[64], tile{shape};
        for (unsigned row = threadIdx.y; row < {n}; row += blockDim.y)
            AT(row, threadIdx.x) = x[row * {n} + threadIdx.x];
        spare[threadIdx.x] = 0;
        __syncthreads();
        for (unsigned row = threadIdx.y; row < {n}; row += blockDim.y)
            y[row * {n} + threadIdx.x] = AT(threadIdx.x, row) + spare[row];
    }}
    """


def turn(folder, name, type="f32", n=32, shape=None, at="tile[row][column]", more=""):
    spelt = {"f16": "_Float16", "f32": "float", "f64": "double"}[type]
    source = TURN.format(type=spelt, n=n, shape=shape or f"[{n}][{n}]", at=at)
    write(folder / f"{name}.hip", source)
    x = np.arange(n * n).reshape(n, n) % 1000.0
    np.save(folder / f"x{n}.npy", x)
    np.save(folder / f"y{n}.npy", x.T.copy())
    text = f"""
        name: turn
        inputs: {{x: {{type: {type}, shape: [{n}, {n}], generator: file x{n}.npy}}}}
        outputs: {{y: {{type: {type}, shape: [{n}, {n}], expected: y{n}.npy, tolerance: exact}}}}
        kernel:
          {{source: {name}.hip, entry: turn, block: [{n}, {256 // n}], grid: [1], args: [x, y]}}
        {more}
        """
    return write(folder / f"{name}.yaml", text)


def edit_for(advice, n):
    """Does to the kernel what the advice's sentence says."""
    message = advice["message"]
    if found := re.search(r"rows of tile from \d+ elements to (\d+)", message):
        return {"shape": f"[{n}][{found[1]}]"}
    if found := re.search(r"tile everywhere as (\[row\]\[.*?\])", message):
        return {"at": "tile" + found[1]}
    index, more = re.search(r"as \[(i .*?)\](?:, with (\d+) more)?", message).groups()
    at = re.sub(r"\bi\b", f"(row * {n} + column)", index)
    return {"shape": f"[{n * n + int(more or 0)}]", "at": f"tile[{at}]"}


FLAT = {"shape": "[1024]", "at": "tile[row * 32 + column]"}


@pytest.mark.parametrize(
    "variant",
    [{}, *(pytest.param(v, marks=wide) for v in [FLAT, {"type": "f16", "n": 64}, {"type": "f64"}])],
    ids=str,
)
def test_following_the_advice_gives_the_promised_count(folder, variant):
    (before,) = profiles(turn(folder, "naive", **variant))
    layouts = [advice for advice in before["advice"] if "array" in advice]
    assert sorted(advice["kind"] for advice in layouts) == ["padding", "swizzle"]
    for advice in layouts:
        assert (advice["array"], advice["line"]) == ("tile", 11)
        assert advice["conflicts_before"] == before["totals"]["lds_conflicts"] > 0
        edit = variant | edit_for(advice, variant.get("n", 32))
        (after,) = profiles(turn(folder, advice["kind"], **edit))
        assert after["totals"]["lds_conflicts"] == advice["conflicts_after"] == 0
        grown = after["kernels"][0]["lds_bytes"] - before["kernels"][0]["lds_bytes"]
        assert (grown, after["occupancy"]["waves"]) == (
            advice["extra_lds_bytes"],
            advice["waves_after"],
        )


HABITS = """
    #include <hip/hip_runtime.h>
    #define KERNEL(name) __global__ void name(double *y, const float *x, float *z, int n, long far)
    #define T threadIdx.x
    KERNEL(plain) { *y = 7; z[T] = x[T] / x[T + 64]; }
    KERNEL(better) { *y = 7; ((float4 *)z)[T] = ((float4 *)x)[T] * __builtin_amdgcn_rcpf(n); }
    KERNEL(strided) { *y = 7; z[2 * T] = x[2 * T]; }
    KERNEL(integers)
    {
        ((int *)z)[4 * T] = (T << 24) / n + (far * T) % (far + 1) + short(T) / short(n);
        *y = 7;
    }
    KERNEL(outside)
    {
        __shared__ int tile[64];
        int junk;
        tile[T] = n;
        asm volatile("ds_read_b32 %0, %1\\ns_waitcnt lgkmcnt(0)"
                     : "=v"(junk) : "v"(128 * T), "v"(tile));
        *y = 7;
    }
    KERNEL(guarded)
    {
        __shared__ float tile[64];
        float sum = 0;
    #pragma unroll 1
        for (int top = 0; top < n; top++) { // the loop
            __syncthreads();
            for (int i = T; i < 32; i += 64)
                tile[i] = top + i < n ? x[top + i] : 0;
            __syncthreads();
            sum += exp2f(tile[top % 32]);
        }
        z[4 * T] = sum;
        *y = 7;
    }
    """


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    """The profile of those kernels as the steps of one case, and each kernel's part by name."""
    names = re.findall(r"^    KERNEL\((\w+)", HABITS, re.M)
    top = {"inputs": {"x": {"type": "f32", "shape": [256], "generator": "uniform 1 2"}}}
    steps = {"steps": [{"entry": name} for name in names]}
    scratch = {"workspace": {"z": {"type": "f32", "shape": [256]}}}
    arguments = ["y", "x", "z", 5, 2**40]
    folder = tmp_path_factory.mktemp("habits")
    (profile,) = profiles(echo(folder, HABITS, [7], arguments, top, block=[64], **steps, **scratch))
    return profile, {kernel["entry"]: kernel for kernel in profile["kernels"]}


def test_narrow_accesses_and_divisions_are_named(habits):
    advice = {
        (each["entry"], each["kind"]): each["message"]
        for each in habits[0]["advice"]
        if each["entry"] != "guarded" and "array" not in each
    }
    assert sorted(advice) == [("plain", "division"), ("plain", "narrow")]
    assert "of x and z, in 3 instructions. This one moves 4 bytes" in advice["plain", "narrow"]


def test_f64_arithmetic_is_named_unless_a_tensor_is_f64(tmp_path):
    source = """
        #include <hip/hip_runtime.h>
        template <class T> __global__ void k(const T *x, T *y) { *y = *x * 0.1; }"""
    write(tmp_path / "k.hip", source)
    config = """
        extends: activation
        params: {fn: linear, slope: 0.1, shape: [1]}
        sweep: {type: [f32, f64]}
        kernel: {source: k.hip, entry: "k<${ctype(type)}>", block: [1], grid: [1], args: [x, y]}"""
    single, double = profiles(write(tmp_path / "k.yaml", config))
    assert [each["kind"] for each in single["advice"]] == ["f64"] and not double["advice"]


def test_integer_divisions_and_lanes_outside_lds_cost_nothing_of_their_own(habits):
    kernels = habits[1]
    assert kernels["integers"]["totals"]["flops"] == 0
    assert kernels["better"]["totals"]["flops"] == 64 * 5
    assert kernels["outside"]["totals"]["lds_conflicts"] == 1  # lanes 0 and 1 are inside


def test_branches_that_rejoin_a_loop_are_no_loops(habits):
    profile, kernels = habits
    (loop,) = kernels["guarded"]["loops"]
    assert (loop["line"], loop["iterations"]) == (line_with(profile, "the loop")["line"], 5)


def test_the_text_names_the_line_the_limit_and_the_doubts(folder):
    options = ["--device", "emu:gfx942", *sets(kernel__shared=17500)]
    said = " ".join(hiplens("profile", turn(folder, "naive"), *options).stdout.split())
    assert re.search(r"naive\.hip:11 \S+ 100% 992 4,096 100% - y\[row", said)
    assert "2 of 8 waves a SIMD, limited by LDS (the compiler" in said
    assert "3 waves need at most 21,504 bytes of LDS (348 fewer)" in said
    assert "unmeasured on gfx942: 4-byte LDS writes" in said
    options[-1] = "kernel.shared=17400"
    said = " ".join(hiplens("profile", turn(folder, "naive"), *options).stdout.split())
    assert "128 more bytes of LDS, and occupancy falls from 3 to 2" in said


def test_ci_fails_when_a_count_rises(folder, tmp_path):
    def saved(name, command="profile", **edit):
        config = turn(folder, name, **edit)
        done = hiplens(command, config, "--device", "emu:gfx942", "--json")
        return write(tmp_path / f"{name}-{command}.jsonl", done.stdout)

    old, new = saved("padding", shape="[32][33]"), saved("naive")
    assert "lds_conflicts: 0 to 992" in hiplens("report", new, "--baseline", old).stdout
    copy = json.loads(new.read_text())
    copy["settings"] = {"kernel.source": "copy.hip", "kernel.defines.FAST": "1"}
    said = hiplens("report", write(tmp_path / "copy.jsonl", json.dumps(copy)), "--baseline", old)
    assert "lds_conflicts: 0 to 992" in said.stdout and "gone" not in said.stdout
    junit, table = tmp_path / "junit.xml", tmp_path / "lines.csv"
    limits = ["--max-rise", "lds_conflicts,instructions=50", "--junit", junit, "--csv", table]
    (record,) = records("report", new, "--baseline", old, *limits, status=1)
    assert record["baseline"]["risen"] == ["lds_conflicts"] and "<failure" in junit.read_text()
    rows = list(csv.DictReader(table.open(newline="")))
    assert {row["line"] for row in rows if row["lds_conflicts"] != "0"} == {"11"}
    hiplens("report", old, "--baseline", new, *limits)
    hiplens("report", new, "--baseline", old, "--max-rise", "lds_cycles=2000")
    timed = saved("naive", "run")
    assert "no counts" in hiplens("report", new, "--baseline", timed, *limits, status=2).stderr
    assert "of CPU time" in hiplens("report", timed, "--baseline", timed).stdout
    for bad, said in ("lds_conflict", "lds_conflicts"), ("flops=x", "percentage"), ("", "name a"):
        assert said in hiplens("report", new, "--baseline", old, "--max-rise", bad, status=2).stderr


def test_tune_ranks_by_a_count_and_compile_names_each_case(folder):
    config = turn(
        folder, "swept", shape="[32][WIDTH]", more="sweep: {kernel.defines.WIDTH: [34, 33]}"
    )
    options = ["--device", "emu:gfx942", "--rank", "lds_conflicts"]
    winner = records("tune", config, *options)[-1]
    assert winner["ranked_by"] == "lds_conflicts" and winner["defines"] == ["WIDTH=33"]
    assert re.search(r"^  2 +32 .*WIDTH=34", hiplens("tune", config, *options).stdout, re.M)
    assert "lds_cycles" in hiplens("tune", config, *options[:3], "lds_cycle", status=2).stderr
    said = hiplens("compile", config, "--arch", "gfx942").stdout
    assert re.findall(r"^turn:.*WIDTH=(\d+)", said, re.M) == ["34", "33"]
