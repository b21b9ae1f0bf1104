"""Rewrites the stored answers: OPERATION.json in this folder, with one case on each line.

    pip install jax numpy ml_dtypes
    python3 tests/answers/generate.py

Each module here that is named answers_*.py has a function answers(random), which yields them.
"""

import importlib
import json
from collections import defaultdict
from pathlib import Path

import jax
import numpy as np
from answer import Answer
from numpy.typing import ArrayLike

FOLDER = Path(__file__).parent


def as_lists(tensors: dict[str, ArrayLike]) -> dict[str, object]:
    return {name: np.asarray(values, np.float64).tolist() for name, values in tensors.items()}


def as_line(answer: Answer) -> str:
    tensors = {"inputs": as_lists(answer.inputs), "outputs": as_lists(answer.outputs)}
    return json.dumps({"params": answer.params, **tensors}, separators=(",", ":"))


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    lines = defaultdict(list)
    for path in sorted(FOLDER.glob("answers_*.py")):
        for answer in importlib.import_module(path.stem).answers(np.random.default_rng(1)):
            lines[answer.operation].append(as_line(answer))
    for operation, cases in lines.items():
        (FOLDER / f"{operation}.json").write_text("[\n" + ",\n".join(cases) + "\n]\n")


if __name__ == "__main__":
    main()
