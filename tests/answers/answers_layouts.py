"""Answers for broadcast and transpose."""

from collections.abc import Iterator

import numpy as np
from answer import Answer, eighths
from jax import lax
from numpy.random import Generator


def answers(random: Generator) -> Iterator[Answer]:
    x = eighths(random, [3])
    y = np.broadcast_to(x, [2, 3])
    yield Answer("broadcast", {"shape": [3], "out_shape": [2, 3]}, {"x": x}, {"y": y})
    for shape, out_shape, dimensions in (
        ([], [2, 2], []),
        ([3], [3, 3], [0]),
        ([2, 1, 3], [2, 2, 2, 3], [0, 1, 3]),
    ):
        x = eighths(random, shape)
        params = {"shape": shape, "out_shape": out_shape, "dimensions": dimensions}
        y = lax.broadcast_in_dim(x, out_shape, dimensions)
        yield Answer("broadcast", params, {"x": x}, {"y": y})

    x = eighths(random, [2, 3, 4])
    yield Answer("transpose", {"shape": [2, 3, 4]}, {"x": x}, {"y": x.T})
    for permutation in ([1, 2, 0], [-2, 0, -1]):
        params = {"shape": [2, 3, 4], "permutation": permutation}
        yield Answer("transpose", params, {"x": x}, {"y": x.transpose(permutation)})
