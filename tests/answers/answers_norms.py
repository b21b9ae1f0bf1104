"""Answers for the norms."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from answer import Answer, eighths
from jax import nn
from numpy.random import Generator
from numpy.typing import NDArray

EPS = 1e-5
Tensor = NDArray[np.float64]


def standardize(x: Tensor, axes: list[int], eps: float = EPS) -> Tensor:
    return np.asarray(
        nn.standardize(x, tuple(axes), variance=x.var(tuple(axes), keepdims=True), epsilon=eps)
    )


def along(values: Tensor, axes: list[int], shape: list[int]) -> Tensor:
    """Values that span some axes, shaped to broadcast over the others."""
    return values.reshape([extent if i in axes else 1 for i, extent in enumerate(shape)])


def layer_and_rms(random: Generator) -> Iterator[Answer]:
    shape = [2, 3, 4]
    for params, axes in (({}, [2]), ({"axis": 0, "eps": 0.5}, [0]), ({"axis": [-1, 0]}, [0, 2])):
        x, eps = eighths(random, shape), params.get("eps", EPS)
        gamma, beta = (eighths(random, [shape[i] for i in axes]) for _ in range(2))
        scale, shift = along(gamma, axes, shape), along(beta, axes, shape)
        layer = standardize(x, axes, eps)
        rms = x / np.sqrt(np.mean(x * x, tuple(axes), keepdims=True) + eps)
        plain, affine = {**params, "shape": shape}, {**params, "shape": shape, "affine": True}
        yield Answer("layer_norm", plain, {"x": x}, {"y": layer})
        inputs = {"x": x, "gamma": gamma, "beta": beta}
        yield Answer("layer_norm", affine, inputs, {"y": layer * scale + shift})
        yield Answer("rms_norm", plain, {"x": x}, {"y": rms})
        yield Answer("rms_norm", affine, {"x": x, "gamma": gamma}, {"y": rms * scale})


def instance(random: Generator) -> Iterator[Answer]:
    for shape, axes in (([3, 4], [1]), ([2, 3, 2, 2], [2, 3])):
        x, gamma, beta = eighths(random, shape), *eighths(random, [2, shape[1]])
        y = standardize(x, axes)
        yield Answer("instance_norm", {"shape": shape}, {"x": x}, {"y": y})
        y = y * along(gamma, [1], shape) + along(beta, [1], shape)
        inputs = {"x": x, "gamma": gamma, "beta": beta}
        yield Answer("instance_norm", {"shape": shape, "affine": True}, inputs, {"y": y})


def batch(random: Generator) -> Iterator[Answer]:
    shape = [2, 3, 4]
    for axis, training, affine in product([1, -1], [False, True], [False, True]):
        channel = axis % len(shape)
        others = [i for i in range(len(shape)) if i != channel]
        x, gamma, beta, mean = eighths(random, shape), *eighths(random, [3, shape[axis]])
        var = eighths(random, [shape[axis]], 0.5, 2)
        inputs, outputs = {"x": x}, {}
        if training:
            y = standardize(x, others)
            outputs["new_mean"] = 0.9 * mean + 0.1 * x.mean(tuple(others))
            outputs["new_var"] = 0.9 * var + 0.1 * x.var(tuple(others))
        elif affine:
            y = (x - along(mean, [channel], shape)) / np.sqrt(along(var, [channel], shape) + EPS)
        else:
            y = x / np.sqrt(1 + EPS)
        if training or affine:
            inputs |= {"mean": mean, "var": var}
        if affine:
            inputs |= {"gamma": gamma, "beta": beta}
            y = y * along(gamma, [channel], shape) + along(beta, [channel], shape)
        params = {"shape": shape, "axis": axis, "training": training, "affine": affine}
        yield Answer("batch_norm", params, inputs, {"y": y, **outputs})


def fused(inputs: dict[str, Tensor], params: dict[str, object], limit: float = 0) -> Answer:
    """layernorm2d on these inputs; `limit` is the maximum of the format that y is quantized to."""
    v = inputs["x"] + inputs.get("x_bias", 0) + inputs.get("x_residual", 0)
    z = (standardize(v, [1]) * inputs["gamma"] + inputs["beta"]) * inputs.get("sm_scale", 1)
    outputs = {"y": z}
    if limit:
        scale = np.abs(z).max(1, keepdims=True) / limit
        y = np.divide(z, scale, out=np.zeros_like(z), where=scale != 0)
        outputs = {"y": y, "y_scale": scale[:, 0]}
    if params.get("fused_add") == 1:
        outputs["y_residual"] = v
    if params.get("save_mean_var"):
        outputs |= {"mean": v.mean(1), "inv_std": 1 / np.sqrt(v.var(1) + EPS)}
    return Answer("layernorm2d", {"m": len(v), "n": v.shape[1], **params}, inputs, outputs)


def layernorm2d(random: Generator) -> Iterator[Answer]:
    x, residual = eighths(random, [2, 2, 8])
    bias, gamma, beta, smooth = eighths(random, [4, 8])
    plain = {"x": x, "gamma": gamma, "beta": beta}
    added = {**plain, "x_residual": residual}
    yield fused(plain, {})
    yield fused({**plain, "x_bias": bias}, {"xbias": 1, "save_mean_var": True})
    yield fused(added, {"fused_add": 2, "stride": 16})
    everything = {"xbias": 1, "fused_add": 1, "fused_quant": 1, "save_mean_var": True}
    yield fused({**added, "x_bias": bias, "sm_scale": smooth}, everything, 127)
    yield fused(plain, {"fused_quant": 2, "out_type": "f8E4M3FN"}, 448)
    yield fused(added, {"fused_add": 1, "fused_quant": 2, "out_type": "f8E4M3FNUZ"}, 240)
    zero_row = {**plain, "x": x * [[0], [1]], "beta": np.zeros(8)}
    yield fused(zero_row, {"fused_quant": 2}, 127)


def answers(random: Generator) -> Iterator[Answer]:
    for group in (layer_and_rms, instance, batch, layernorm2d):
        yield from group(random)
