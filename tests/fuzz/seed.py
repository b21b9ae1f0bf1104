"""Writes each fuzzer's first inputs into a folder of its name, under the current one."""

import io
import re
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def array(dtype: str, order: str) -> bytes:
    stream = io.BytesIO()
    np.save(stream, np.ones((2, 3), dtype, order))
    return stream.getvalue()


configs = [path.read_bytes() for path in [*ROOT.glob("*/*/*.yaml")]]
calls = re.findall(
    rb'"(.*(?:bench|Driver|Profiler|fwd|_type=|function).*)"',
    (ROOT / "tests/cli/test_import.py").read_bytes(),
)
seeds = {
    "config": configs,
    "expression": [
        re.sub(rb"\b(?!for|in)[a-z_.]+\b(?!\()", b"3", text)
        for text in re.findall(rb': "(.*)"', b"".join(configs))
    ],
    "npy": [array(dtype, order) for dtype in ("<f2", ">f8", "u1", "?", "<i8") for order in "CF"],
    "import": calls,
}
for name, inputs in seeds.items():
    Path(name).mkdir(exist_ok=True)
    for number, data in enumerate(inputs):
        Path(name, f"seed-{number}").write_bytes(data)
