"""A folder with a small kernel in it, and explorers that are closed after each test."""

import pytest
from support import HIPLENS, write
from tmux import Terminal

KERNEL = """
#include "factor.h"
#include <hip/hip_runtime.h>

__global__ void scale(const float *x, float *y, int cols, int skipped, int spins)
{
    int column = blockIdx.x * 64 + threadIdx.x, at = blockIdx.y * cols + column;
    while (spins) // A compiler may remove an endless loop that touches no memory.
        spins = *(const volatile float *)x != -1;
    if (column < cols && at != skipped && (column != 40 || skipped >= 0))
        y[at] = FACTOR * x[at];
}

__global__ void reference(const double *x, double *y, int count)
{
    int at = blockIdx.x * 256 + threadIdx.x;
    if (at < count)
        y[at] = 2 * x[at];
}
"""

CONFIG = """
# Column 40 is never written, unless one element is skipped instead.
params:
  rows: 8
  cols:   40  # the widest that passes
  skipped: -1
  spins: 0
inputs:
  x: {type: f32, shape: [rows, cols], generator: uniform 1 2}
outputs:
  y: {type: f32, shape: [rows, cols]}
reference:
  source: scale.hip
  entry: reference
  block: [256]
  grid: [ceil(rows * cols / 256)]
  args: [x, y, rows * cols]
kernel:
  source: scale.hip
  entry: scale
  block: [64]
  grid: [ceil(cols / 64), rows]
  args: [x, y, cols, skipped, spins]
"""


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "scale.hip", KERNEL)
    write(tmp_path / "factor.h", "#define FACTOR 2\n")
    write(tmp_path / "scale.yaml", CONFIG)
    return tmp_path


@pytest.fixture
def terminal(folder):
    opened = []

    def start(*command, size=(100, 30), **variables):
        variables["XDG_STATE_HOME"] = str(folder / ".state")
        opened.append(Terminal(list(map(str, command)), folder, size, **variables))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.fixture
def explore(terminal):
    def start(*arguments, **options):
        screen = terminal(HIPLENS, *(arguments or ["scale.yaml"]), **options)
        screen.see("hiplens")
        return screen

    return start


@pytest.fixture
def live(explore):
    """An explorer that has run scale.yaml with these settings."""

    def start(*settings, **options):
        screen = explore("scale.yaml", *(f"--set={each}" for each in settings), **options)
        screen.type("r")
        screen.settle("(PASS|FAIL)")
        return screen

    return start
