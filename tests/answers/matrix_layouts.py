"""Regenerates matrix_layouts.json from the output of AMD's Matrix Instruction Calculator.

    matrix_layouts.py LAYOUTS.csv

The CSV has rows of architecture, instruction, matrix, lane, and the elements in that lane's
registers, such as A[1][0].B0. The calculator is AMD's, under the MIT licence. What is stored is the
size of each operand and a digest of what the lanes hold after multiplying `operands`. An
instruction of RDNA that ends in _w64 is for a wave of 64.
"""

import csv
import hashlib
import json
import re
import sys
from pathlib import Path

import numpy as np

TARGETS = {"cdna2": "gfx90a", "cdna3": "gfx942", "rdna3": "gfx1100", "rdna4": "gfx1201"}


def operands(target: str, shapes: list[list[int]]) -> list[np.ndarray]:
    """Small integers for the lanes of A, B and C. On RDNA 3 every 16 hold the same A and B."""
    random = np.random.RandomState(1)
    a, b, c = (random.randint(-3, 4, shape) for shape in shapes)
    if target == "gfx1100":
        a, b = (np.resize(lanes[:16], lanes.shape) for lanes in (a, b))
    return [a, b, c]


def digest(lanes: np.ndarray) -> str:
    return hashlib.sha256(lanes.astype("<i8").tobytes()).hexdigest()[:16]


def answer(target: str, layouts: dict[str, list]) -> dict:
    places = [tuple(np.moveaxis(layouts[matrix], -1, 0)) for matrix in "ABD"]
    shapes = [list(place[0].shape) for place in places]
    a, b, c = (np.zeros((16, 32, 32), int) for _ in range(3))
    for matrix, place, lanes in zip((a, b, c), places, operands(target, shapes), strict=True):
        matrix[place] = lanes
    return {"shapes": shapes, "digest": digest((a @ b + c)[places[2]])}


def main() -> None:
    layouts: dict = {}
    with open(sys.argv[1]) as file:
        for row in csv.reader(file):
            if row[0] in TARGETS and row[3].isdigit():
                found = re.findall(r"\[(\d+)\]\[(\d+)\](?:\.B(\d+))?", row[4])
                lane = [[int(block or 0), int(i), int(j)] for i, j, block in found]
                matrices = layouts.setdefault((TARGETS[row[0]], row[1][2:]), {})
                matrices.setdefault(row[2], []).append(lane)
    lines = (f'"{t} {name}": {json.dumps(answer(t, m))}' for (t, name), m in layouts.items())
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
