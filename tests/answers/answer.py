"""What a stored answer is, and the inputs that answers are made from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass
class Answer:
    """One case of an operation. Its inputs must be values that their formats hold."""

    operation: str
    params: dict[str, object]
    inputs: dict[str, ArrayLike]
    outputs: dict[str, ArrayLike]


def eighths(
    random: np.random.Generator, shape: list[int], low: float = -4, high: float = 4
) -> NDArray[np.float64]:
    """Multiples of 1/8, which f16 and bf16 hold and which are short in print."""
    return random.integers(int(low * 8), int(high * 8), shape, endpoint=True) / 8
