"""The repairs that `hiplens why` offers, by its search and from the last version that passed."""

import json
import subprocess

import pytest
from support import FULL, hiplens, run_one, sets, write

pytestmark = pytest.mark.emu

full_only = pytest.mark.skipif(not FULL, reason="a wider sweep")

CONFIG = """
params: {rows: 3, cols: 21}
inputs:
  x: {type: f32, shape: [rows, cols], generator: uniform 1 2}
outputs:
  y: {type: f32, shape: [rows]}
reference: {source: reference.hip, entry: sums, block: [1], grid: [rows], args: [x, y, cols]}
kernel: {source: k.hip, entry: sums<4>, block: [4], grid: [rows], args: [x, y, cols]}
"""

REFERENCE = """
#include <hip/hip_runtime.h>
__global__ void sums(const double *x, double *y, int cols)
{
    y[blockIdx.x] = 0;
    for (int i = 0; i < cols; i++)
        y[blockIdx.x] += x[blockIdx.x * cols + i] / 2;
}
"""

HEADER = """
#define HALF 0.5f
__device__ inline int tiles(int count, int tile)
{
    return (count + tile - 1) / tile; // rounded up
}
"""

# Many of its mutants write far outside `parts`, or never leave a loop.
KERNEL = """
#include <hip/hip_runtime.h>
#include "tiles.h"
template <int TILE> __global__ void sums(const float *x, float *y, int cols)
{
    __shared__ float parts[TILE];
    float sum = 0;
#pragma unroll 2
    for (int t = 0; t < tiles(cols, TILE); t++) {
        int col = t * TILE + threadIdx.x;
        if (col < cols)
            sum += x[blockIdx.x * cols + col];
    }
    parts[threadIdx.x] = sum * HALF;
    __syncthreads();
    if (threadIdx.x == 0)
        y[blockIdx.x] = parts[0] + parts[1] + parts[2] + parts[3];
}
"""


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "k.yaml", CONFIG)
    write(tmp_path / "reference.hip", REFERENCE)
    write(tmp_path / "tiles.h", HEADER)
    write(tmp_path / "k.hip", KERNEL)
    return tmp_path


def change(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def why(folder, *arguments):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = hiplens("why", "--json", "--device", "emu", "k.yaml", *arguments, cwd=folder, status=1)
    assert before == {path: path.read_bytes() for path in folder.iterdir()}
    return json.loads(done.stdout)


def apply(folder, repair):
    command = ["patch", "-p0", "--binary", "--fuzz=0"]
    subprocess.run(command, input=repair["patch"].encode(), cwd=folder, check=True)


def test_a_fault_in_a_header_is_repaired_and_ranked_first(folder):
    change(folder / "tiles.h", "(count + tile - 1) / tile", "count / tile")
    result = why(folder)
    suspect, repair = result["suspects"][0], result["repairs"][0]
    assert (suspect["file"], suspect["line"]) == (str(folder / "tiles.h"), 4)
    assert (repair["file"], repair["line"]) == (suspect["file"], 4)
    assert repair["cases_passed"] >= 10 and "caveat" not in repair
    apply(folder, repair)
    assert (folder / "tiles.h").read_text() == HEADER.lstrip()


def test_names_are_exchanged_in_one_index_and_not_in_the_rest_of_the_statement(folder):
    body = """
        __global__ void sums(const float *x, float *y, int cols)
        {
            int row = blockIdx.x;
            y[row] = 0;
            for (int i = 0; i < cols; i++)
                y[row] += x[0 + i * cols + row] / 2;
        }
    """
    change(folder / "k.yaml", "sums<4>, block: [4]", "sums, block: [1]")
    write(folder / "k.hip", body)
    assert "x[0 + row * cols + i]" in why(folder)["repairs"][0]["patch"]


def test_an_edit_that_fits_only_the_failing_shape_is_no_repair(folder):
    """At 21 columns, twice the factor would do. No small edit gives it at any other width."""
    change(folder / "reference.hip", "+= x[blockIdx.x * cols + i] / 2", "= sqrt(sqrt(cols / 21.0))")
    change(folder / "k.yaml", "sums<4>, block: [4]", "sums, block: [1]")
    write(
        folder / "k.hip", "__global__ void sums(float *, float *y, int) { y[blockIdx.x] = 0.5f; }"
    )
    result = why(folder)
    assert result["repairs"] == []
    assert any("repair" in note for note in result["why"]["notes"])


def test_the_change_that_broke_a_passing_version_is_found(folder):
    run_one("--device", "emu", "k.yaml", cwd=folder)
    change(folder / "tiles.h", "rounded up", "rounded upwards")
    change(folder / "k.hip", "float sum = 0;", "float sum = 0.0f;\n    // Each thread's share.")
    change(folder / "k.hip", "parts[0] + parts[1] + parts[2] + parts[3]", "4 * parts[0]")
    result = why(folder)
    suspect, (repair,) = result["suspects"][0], result["repairs"]
    assert (suspect["line"], suspect["mechanism"]) == (17, "last-pass")
    assert "one of the 3 changes" in suspect["evidence"]
    apply(folder, repair)
    kept = KERNEL.lstrip().replace("sum = 0;", "sum = 0.0f;\n    // Each thread's share.")
    assert (folder / "k.hip").read_text() == kept


@full_only
@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("k.hip", "col < cols", "col <= cols"),
        ("k.hip", "float sum = 0;", "float sum;"),
        ("k.hip", "sum += x", "sum = x"),
        ("k.hip", "blockIdx.x * cols + col", "col"),
        ("k.hip", "sum * HALF", "sum"),
        ("k.hip", "    __syncthreads();\n", ""),
        ("k.hip", "        if (col < cols)\n    ", ""),
        ("tiles.h", "0.5f", "0.25f"),
    ],
)
def test_a_repair_passes_shapes_that_it_was_not_checked_on(folder, name, right, wrong):
    change(folder / name, right, wrong)
    if right == "sum * HALF":
        change(folder / "tiles.h", "#define HALF 0.5f", "")
    for path in folder.glob("*.h*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    apply(folder, why(folder, "--trace")["repairs"][0])
    assert b"\n" not in (folder / name).read_bytes().replace(b"\r\n", b"")
    run_one("--device", "emu", "--trace", "k.yaml", *sets(rows=17, cols=1003, seed=9), cwd=folder)
