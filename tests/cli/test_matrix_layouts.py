"""Each lane of a matrix instruction ends with what AMD's own tables say."""

import json
import re

import numpy as np
import pytest
from answers.matrix_layouts import digest, operands
from support import ROOT, run_one, write

ANSWERS = json.loads((ROOT / "tests/answers/matrix_layouts.json").read_text())

SOURCE = """
    template <int Bytes> struct Operand {
        char bytes[Bytes];
        template <class T> __device__ operator T() const { return __builtin_bit_cast(T, *this); }
    };
    __global__ void multiply(const Operand<A_BYTES> *all_a, const Operand<A_BYTES> *all_b, void *d)
    {
        auto a = all_a[threadIdx.x], b = all_b[threadIdx.x];
        auto c = ((Operand<C_BYTES> *)d)[threadIdx.x];
        auto result = CALL;
        ((decltype(result) *)d)[threadIdx.x] = result;
    }
"""


def call(target, name):
    if name.startswith("mfma"):
        return f"__builtin_amdgcn_{name}(a, b, c, 0, 0, 0)"
    name += "" if name.endswith("_w64") else "_w32"
    builtin = f"__builtin_amdgcn_{name}{'_gfx12' if target == 'gfx1201' else ''}"
    if "iu8" in name:
        return f"{builtin}(true, a, true, b, c, false)"
    return f"{builtin}(a, b, c{', false' if 'wmma_f16' in name and target == 'gfx1100' else ''})"


@pytest.mark.emu
@pytest.mark.parametrize("instruction", ANSWERS)
def test_lanes_hold_what_amd_says(instruction, tmp_path):
    target, name = instruction.split()
    sums, inputs = re.match(r"\w+?_(\w+?)_\d+x\d+x\d+_?([a-z]+\d+)", name).groups()
    fp8 = "f8E4M3FNUZ" if target == "gfx942" else "f8E4M3FN"
    inputs = {"iu8": "i8", "fp8": fp8}.get(inputs, inputs)
    a, b, c = operands(target, ANSWERS[instruction]["shapes"])
    # RDNA 3 keeps a 16-bit sum in the low half of a whole register.
    step = 2 if sums == "f16" and target == "gfx1100" else 1
    c = c.repeat(step, axis=1)
    for label, array in zip("abc", (a, b, c), strict=True):
        np.save(tmp_path / f"{label}.npy", array)
    write(tmp_path / "k.hip", SOURCE.replace("CALL", call(target, name)))
    config = f"""
        inputs:
          a: {{type: {inputs}, shape: {list(a.shape)}, generator: file a.npy}}
          b: {{type: {inputs}, shape: {list(b.shape)}, generator: file b.npy}}
        outputs:
          d: {{type: {sums}, shape: {list(c.shape)}, generator: file c.npy, expected: c.npy}}
        kernel:
          source: k.hip
          entry: multiply
          defines:
            A_BYTES: {a.shape[1]} * bits({inputs}) / 8
            C_BYTES: {c.shape[1]} * bits({sums}) / 8
          flags: [{"-mwavefrontsize64" * name.endswith("_w64")}]
          block: [{len(a)}]
          grid: [1]
          args: [a, b, d]
        """
    write(tmp_path / "k.yaml", config)
    # Only a digest of the answer is stored, so the verdict is `fail` and the dump is what counts.
    run_one(tmp_path / "k.yaml", "--device", f"emu:{target}", "--dump", tmp_path / "out", status=1)
    assert digest(np.load(tmp_path / "out/d.npy")[:, ::step]) == ANSWERS[instruction]["digest"]
