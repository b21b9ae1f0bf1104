"""The profile in the explorer: Timing, the marks and panes of Source, and the assembly."""

import re

import numpy as np
import pytest
from support import write

pytestmark = pytest.mark.emu

# Line 6 reads down a column of x, and line 8 down a column of the tile.
TURN = """
#include <hip/hip_runtime.h>
__global__ void turn(const float *x, float *y, int spins)
{
    __shared__ float tile[32][32];
    for (int row = threadIdx.y; row < 32; row += blockDim.y)
        tile[row][threadIdx.x] = x[threadIdx.x * 32 + row];
    __syncthreads();
    y[threadIdx.y * 32 + threadIdx.x] = 3 * tile[threadIdx.x][threadIdx.y];
#ifdef __gfx90a__
    while (spins)
        spins = *(const volatile float *)x != -1;
#endif
}
"""

CONFIG = """
inputs: {x: {type: f32, shape: [32, 32], generator: ones}}
outputs: {y: {type: f32, shape: [8, 32], expected: threes.npy, tolerance: exact}}
kernel: {source: turn.hip, entry: turn, block: [32, 8], grid: [1], args: [x, y, 1]}
"""


@pytest.fixture
def turn(explore, folder):
    write(folder / "turn.hip", TURN)
    write(folder / "turn.yaml", CONFIG)
    np.save(folder / "threes.npy", np.full((8, 32), 3.0))

    def start(**options):
        screen = explore("turn.yaml", "--device", "emu:gfx942", HIPLENS_AUTO_TRACE="0", **options)
        screen.type("r")
        screen.settle(r"PASS.* [num]s CPU")
        return screen

    return start


def test_from_timing_to_the_conflict_and_through_its_repair(turn, folder):
    """Four waves each have two groups of 32 lanes on one bank, which makes 4 * 2 * 31 conflicts."""
    screen = turn(size=(80, 24))
    screen.type("4")
    screen.see(r"turn\.hip:8: 248 LDS conflicts")
    screen.see(r"CPU time +[\d.]+ [num]s")
    screen.see(r"VGPRs, 0 AGPRs(.|\n)*occupancy +8 of 8 waves")
    screen.type("G")
    screen.see(r"ridge(.|\n)*30\.8(.|\n)*unmeasured on gfx942")
    screen.enter("g")
    screen.see(r"LDS  8 +y\[")
    screen.see(r" 0 A{32} +32 .*\n.*half of the wave")
    screen.see("Pad the rows of tile from 32 elements to 33")
    screen.type("f")
    screen.see(r" 1 [^B]{32}B{32} +32\b")
    screen.type("kk")
    screen.see(r"reads x, 4 bytes a lane: 32 cache lines of 128 bytes")
    screen.see(r"\n +1 .▇ [^▇]{30}▇ [^▇]* 6%")
    screen.press("Tab", "Right")
    screen.see(r"writes tile, 4 bytes a lane: 0 conflicts\. The rule is")
    screen.see(r"\n +1 .a [^ab]{30}b [^ab]* 1\b")
    screen.press("Escape")
    screen.see_no("Profile of line")

    screen.resize(160, 48)
    screen.type("jjm")
    screen.see(r" 4 :8 +▸ ds_read_b32 .* 248 conflicts")
    screen.see(r"loop, 16 times: .*1 LDS, 1 VMEM")
    screen.mouse(90, screen.locate("s_endpgm")[1])
    screen.see(r"turn\.hip:13 ")
    screen.press("BTab")
    screen.type("k" * 7)
    screen.see(r" 16 :6 +▸│ global_load_dword .* 6% used")

    write(folder / "turn.hip", TURN.replace("[32][32]", "[32][33]"))
    screen.see(r"Last change: \+[1-9]\d* -[1-9]\d* instructions; LDS conflicts 248 to 0")
    screen.see(r"│ \+ +\d+ :\d.*0x84")
    assert not re.search(r"LDS  8 ", screen.text())
    screen.type("4")
    screen.see(r"last change +LDS conflicts 248 to 0.*bytes of LDS 4,096 to 4,224")
    screen.type("m")
    screen.see(r"spread(.|\n)*do not predict")
    screen.see_no("B/s")


def test_another_target_cancelling_and_the_vendors_listing(turn):
    """On gfx90a the kernel never ends."""
    screen = turn(size=(120, 40))
    screen.enter("6agfx90a")
    screen.see(r"Profiling on emu:gfx90a")
    screen.settle("PASS")
    screen.press("C-c")
    screen.see("The profile was cancelled")
    screen.see(r"gfx90a(.|\n)*static shared memory(.|\n)*s_load_dword")
    screen.enter("a\x15")
    screen.see(r"Assembly for gfx942: turn")
    screen.press("Escape")
    screen.type("g}")
    screen.see(r"turn\.hip:[56] ")
    screen.type("{")
    screen.see(r"turn\.hip:8 ")
    screen.type("o")
    screen.see(r"turn\.hip +has marked lines")
    screen.enter("j")
    screen.see(r"turn\.yaml:1 +file 2")
