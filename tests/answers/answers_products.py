"""Answers for matmul, scaled_matmul and conv."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
from answer import Answer, eighths
from jax import lax
from numpy.random import Generator


def matmul_answers(random: Generator) -> Iterator[Answer]:
    m, n, k = 5, 6, 3
    a, b = eighths(random, [m, k]), eighths(random, [k, n])
    sizes = {"m": m, "n": n, "k": k}
    yield Answer("matmul", sizes, {"a": a, "b": b}, {"c": jnp.matmul(a, b)})

    c = eighths(random, [m, n])
    params = {**sizes, "transpose_rhs": True, "accumulate": True, "ldb": 7}
    yield Answer("matmul", params, {"a": a, "b": b.T, "c": c}, {"c": jnp.matmul(a, b) + c})

    a, b, c = (eighths(random, [2, *shape]) for shape in ([k, m], [k, n], [m, n]))
    params = {**sizes, "batch": 2, "transpose_lhs": True, "alpha": 0.5, "beta": -2, "ldc": 9}
    product = jnp.einsum("bki,bkj->bij", a, b)
    yield Answer("matmul", params, {"a": a, "b": b, "c": c}, {"c": 0.5 * product - 2 * c})


def scaled_matmul_answer(random: Generator) -> Answer:
    m, n, k = 2, 3, 64
    a, b = (random.choice([-6, -1.5, -0.5, 0, 1, 2, 3, 4], [rows, k]) for rows in (m, n))
    a_scale, b_scale = (2.0 ** random.integers(-3, 4, [rows, k // 32]) for rows in (m, n))
    c = jnp.matmul(a * jnp.repeat(a_scale, 32, 1), (b * jnp.repeat(b_scale, 32, 1)).T)
    inputs = {"a": a, "a_scale": a_scale, "b": b, "b_scale": b_scale}
    return Answer("scaled_matmul", {"m": m, "n": n, "k": k}, inputs, {"c": c})


def conv_answer(random: Generator, direction: str, elementwise: str, **params: Any) -> Answer:
    """The backward directions come from differentiating JAX's grouped convolution."""
    g, n, k, c = (params[name] for name in "gnkc")

    def forward(x: jax.Array, w: jax.Array) -> jax.Array:
        y = lax.conv_general_dilated(
            x.swapaxes(0, 1).reshape(n, g * c, *x.shape[3:]),
            w.reshape(g * k, c, *w.shape[3:]),
            params["strides"],
            list(zip(params["pad_left"], params["pad_right"], strict=True)),
            rhs_dilation=params["dilations"],
            feature_group_count=g,
        )
        return y.reshape(n, g, k, *y.shape[2:]).swapaxes(0, 1)

    x = eighths(random, [g, n, c, *params["image"]], -1, 1)
    w = eighths(random, [g, k, c, *params["filter"]], -1, 1)
    product, adjoint = jax.vjp(forward, x, w)
    y = eighths(random, list(product.shape), -1, 1)
    name, result = {
        "forward": ("y", product),
        "backward_data": ("x", adjoint(y)[0]),
        "backward_weight": ("w", adjoint(y)[1]),
    }[direction]
    inputs = {key: values for key, values in {"x": x, "w": w, "y": y}.items() if key != name}

    if elementwise == "scale":
        result = params["scale"] * result
    if elementwise == "bilinear":
        inputs["d"] = eighths(random, list(result.shape))
        result = params["alpha"] * result + params["beta"] * inputs["d"]
    if "bias" in elementwise:
        inputs["bias"] = eighths(random, [g, k], -1, 1)
        result += inputs["bias"].reshape(g, 1, k, *[1] * len(params["image"]))
    if "clamp" in elementwise:
        result = jnp.clip(result, params.get("lo", 0), params.get("hi"))
    params = {"direction": direction, "elementwise": elementwise, **params}
    return Answer("conv", params, inputs, {name: result})


def answers(random: Generator) -> Iterator[Answer]:
    yield from matmul_answers(random)
    yield scaled_matmul_answer(random)

    names = ("g", "n", "k", "c", "image", "filter", "strides", "dilations", "pad_left", "pad_right")
    line, plane, solid = (
        dict(zip(names, values, strict=True))
        for values in (
            (2, 2, 3, 2, [8], [3], [3], [2], [2], [1]),
            (2, 2, 3, 2, [4, 5], [3, 2], [2, 1], [1, 3], [1, 0], [2, 1]),
            (1, 1, 2, 3, [3, 2, 4], [2, 1, 2], [1, 2, 3], [2, 1, 1], [1, 0, 1], [0, 1, 2]),
        )
    )
    for direction in ("forward", "backward_data", "backward_weight"):
        yield conv_answer(random, direction, "pass_through", **plane)
    yield conv_answer(random, "forward", "bias", **plane)
    yield conv_answer(random, "forward", "clamp", **plane)
    yield conv_answer(random, "forward", "bias_clamp", lo=-0.5, hi=0.75, **line)
    yield conv_answer(random, "backward_data", "scale", scale=-1.5, layout="NGCHW", **solid)
    yield conv_answer(random, "backward_weight", "bilinear", alpha=0.5, beta=-2, **solid)
