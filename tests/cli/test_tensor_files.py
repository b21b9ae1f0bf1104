"""Inputs from .npz and safetensors files, and the values, expr and permutation generators."""

import json
import os
import re
import struct
import zipfile

import numpy as np
import pytest
from support import ROOT, hiplens, run, run_one, sets, write

# tests/answers/tensor_files.py wrote these values with the safetensors package.
SAFETENSORS = ROOT / "tests/answers/tensors.safetensors"
REALS = [[1.5, -2, 0], [0.5, 6, -3]]
POWERS = [[1, 2, 0.25], [8, 0.5, 64]]
SIGNED = [[1, -2, 0], [127, -128, 3]]
UNSIGNED = [[1, 2, 0], [255, 128, 3]]

SOURCE = """
#include <hip/hip_runtime.h>

__global__ void copy(const double *x, double *y) { y[threadIdx.x] = x[threadIdx.x]; }
"""
CONFIG = """
params: {rows: 2, step: 10}
let: {lengths: [5, 7]}
inputs:
  x: {type: f64, shape: [rows, 3], axes: [row, step]}
outputs:
  y: {type: f64, shape: [rows, 3], tolerance: exact}
reference: {source: copy.hip, entry: copy, block: [rows * 3], grid: [1], args: [x, y]}
kernel: {source: copy.hip, entry: copy, block: [rows * 3], grid: [1], args: [x, y]}
"""


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    write(folder / "copy.hip", SOURCE)
    return write(folder / "copy.yaml", CONFIG)


def config_of(base, folder, **keys):
    return write(folder / "case.yaml", json.dumps({"extends": str(base), **keys}))


def generated(base, folder, tensors):
    """The values of extra inputs, each given as (generator, shape)."""
    inputs = {
        name: {"type": "f64", "shape": shape, "generator": generator}
        for name, (generator, shape) in tensors.items()
    }
    run_one(config_of(base, folder, inputs=inputs), "--dump", folder / "dump")
    return {name: np.load(folder / f"dump/{name}.npy") for name in tensors}


def refusal(base, generator):
    return run_one(base, *sets(x__generator=generator), status=2)["reason"]


def test_every_dtype_that_the_safetensors_package_writes(base, tmp_path):
    floats = ["float16", "float32", "float64", "bfloat16", "float8_e4m3fn", "float8_e5m2"]
    want = dict.fromkeys([*floats, "float8_e4m3fnuz", "float8_e5m2fnuz"], REALS)
    want |= {"float8_e8m0fnu": POWERS, "bool": np.array(UNSIGNED) != 0}
    want["float4_e2m1fn_x2"] = np.reshape(REALS, (3, 2))
    for bits in (8, 16, 32, 64):
        want |= {f"int{bits}": SIGNED, f"uint{bits}": UNSIGNED}
    tensors = {f"t_{key}": (f"file {SAFETENSORS}:{key}", np.shape(want[key])) for key in want}
    got = generated(base, tmp_path, tensors)
    for key, values in want.items():
        np.testing.assert_array_equal(got[f"t_{key}"], values, err_msg=key)
    assert "has the dtype C64" in refusal(base, f"file {SAFETENSORS}:complex64")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_that_numpy_archives(base, tmp_path, save):
    random = np.random.default_rng(1)
    arrays = {
        "large": random.normal(size=(300, 301)).astype("f4"),
        "layers/../0:w": np.asfortranarray(random.normal(size=(4, 5))).astype(">f2"),
        "scalar": np.int64(-7),
        "empty": np.zeros((0, 3)),
    }
    (tmp_path / "a:b").mkdir()
    save(tmp_path / "a:b/all.npz", **arrays)
    save(tmp_path / "one.npz", arrays["large"])
    tensors = {
        f"t{i}": (f"file a:b/all.npz:{key}", array.shape)
        for i, (key, array) in enumerate(arrays.items())
    }
    got = generated(base, tmp_path, tensors | {"only": ("file one.npz", (300, 301))})
    for values, array in zip(got.values(), [*arrays.values(), arrays["large"]], strict=True):
        np.testing.assert_array_equal(values, array)


def test_expected_values_come_from_a_key_and_a_home_folder(base, tmp_path):
    """The cases share a file, and must not share what was read from it."""
    np.savez_compressed(tmp_path / "t.npz", reals=REALS, signed=SIGNED)
    cases = [
        {"x.generator": f"file ~/t.npz:{x}", "y.expected": y}
        for x in ("reals", "signed")
        for y in ("~/t.npz:reals", "~/t.npz:signed", f"{SAFETENSORS}:bfloat16")
    ]
    config = config_of(base, tmp_path / "elsewhere", cases=cases)
    results = run(config, "--csv=~/out.csv", status=1, env=os.environ | {"HOME": str(tmp_path)})
    verdicts = [result["verdict"] for result in results]
    assert verdicts == ["pass", "fail", "pass", "fail", "pass", "fail"]
    assert (tmp_path / "out.csv").exists()


def test_diff_takes_keys(tmp_path):
    np.savez_compressed(tmp_path / "t.npz", **{"a/../right": REALS, "wrong": SIGNED})
    hiplens("diff", f"{SAFETENSORS}:bfloat16", "t.npz:a/../right", cwd=tmp_path)
    done = hiplens(
        "diff",
        f"{SAFETENSORS}:bfloat16",
        "t.npz:wrong",
        "--atol=0.1",
        "--json",
        cwd=tmp_path,
        status=1,
    )
    assert json.loads(done.stdout)["outputs"][0]["mismatches"] == 4


def test_a_wrong_key_or_shape_is_named(base, tmp_path):
    np.savez(tmp_path / "t.npz", weight=REALS, bias=[1, 2, 3])
    for source, words in {
        f"{tmp_path}/t.npz": "holds 2 arrays.*weight, bias",
        f"{tmp_path}/t.npz:wieght": "no array 'wieght'.*did you mean 'weight'",
        f"{tmp_path}/t.npz:bias": r"t.npz:bias has the shape \(3,\), but the tensor is 2 x 3",
        f"{SAFETENSORS}:__metadata__": "no array '__metadata__'.* and 12 more",
        f"{tmp_path}/none.npz:x": "none.npz: no such file",
    }.items():
        done = hiplens("run", base, *sets(x__generator=f"file {source}"), status=2)
        assert re.search(words, done.stdout + done.stderr, re.DOTALL), source
        assert f"  --set x.generator=file {source}: " in done.stderr
    reason = run_one(base, *sets(y__expected=f"{tmp_path}/t.npz:none"), status=2)["reason"]
    assert reason.startswith("--set y.expected=")


def safetensors_with(header):
    text = header if isinstance(header, bytes) else json.dumps({"x": header}).encode()
    return struct.pack("<Q", len(text)) + text + bytes(24)


def test_damaged_files_are_refused(base, tmp_path):
    np.savez(tmp_path / "good.npz", x=REALS)
    good = (tmp_path / "good.npz").read_bytes()
    size = good.index(b"PK\1\2") + 24  # the unpacked size, in the archive's directory
    with zipfile.ZipFile(tmp_path / "bzip.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("x.npy", "")
    entry = {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}
    files = [
        ("npz", b"", "holds no arrays|cannot be unpacked"),
        ("npz", good[:-30], "cannot be unpacked"),
        ("npz", good.replace(struct.pack("d", 1.5), struct.pack("d", 2.5)), "CRC error"),
        ("npz", good[:size] + struct.pack("<I", 2**31) + good[size + 4 :], "the archive can hold"),
        ("npz", (tmp_path / "bzip.npz").read_bytes(), "neither stored nor deflated"),
        ("safetensors", b"", "ends within its header"),
        ("safetensors", b"\xff" * 40, "ends within its header"),
        ("safetensors", safetensors_with(b" " * (2**24 + 1)), "limit of 16 MiB"),
        ("safetensors", safetensors_with(b"[" * 10000), "not a JSON object"),
        ("safetensors", safetensors_with(entry)[:-1], "ends before the tensor"),
        ("safetensors", safetensors_with({"dtype": "F32"}), "lacks a dtype, a shape"),
        ("safetensors", safetensors_with(entry | {"data_offsets": [-8, 16]}), "do not fit"),
        ("safetensors", safetensors_with(entry | {"data_offsets": [0, 12]}), "do not fit"),
        ("safetensors", safetensors_with(entry | {"shape": [-2, -3]}), "not a list of sizes"),
        ("safetensors", safetensors_with(entry | {"shape": [2**40] * 2}), r"limit of 2\^52"),
        ("safetensors", safetensors_with(entry | {"shape": [1] * 13}), "limit of 12 axes"),
    ]
    cases = []
    for number, (suffix, contents, _) in enumerate(files):
        (tmp_path / f"{number}.{suffix}").write_bytes(contents)
        cases.append({"x.generator": f"file {number}.{suffix}:x"})
    results = run(config_of(base, tmp_path, cases=cases), status=2)
    for number, (result, (suffix, _, words)) in enumerate(zip(results, files, strict=True)):
        assert f"{number}.{suffix}" in result["reason"] and re.search(words, result["reason"])


def test_values_expressions_and_permutations(base, tmp_path):
    i, j = np.indices((70, 90))
    got = generated(
        base,
        tmp_path,
        {
            "repeated": ("values 3 1 4.5 -inf", [2, 3]),
            "cut": ("values ${lengths}", [1]),
            "grid": ("expr i0 * step + i1 % 4 - flat / 8", [70, 90]),
            "mask": ("expr i1 < lengths[i0]", [2, 8]),
            "offsets": ("expr sum([n * 2 for n in lengths[:i0]])", [3]),
            "wave": ("expr sin(i0) + cos(i0) * exp(-i0)", [5]),
            "pages": ("permutation 40", [4, 7]),
            "whole": ("permutation 28", [4, 7]),
        },
    )
    np.testing.assert_array_equal(got["repeated"], [[3, 1, 4.5], [-np.inf, 3, 1]])
    np.testing.assert_array_equal(got["cut"], [5])
    np.testing.assert_array_equal(got["grid"], i * 10 + j % 4 - (i * 90 + j) / 8)
    np.testing.assert_array_equal(got["mask"], np.arange(8) < [[5], [7]])
    np.testing.assert_array_equal(got["offsets"], [0, 10, 24])
    n = np.arange(5)
    np.testing.assert_allclose(got["wave"], np.sin(n) + np.cos(n) * np.exp(-n), rtol=1e-14)
    assert len(set(got["pages"].flat) & set(range(40))) == 28 and got["pages"].max() >= 28
    assert sorted(got["whole"].flat) == list(range(28)) != list(got["whole"].flat)


def test_an_expression_follows_the_params_that_it_names(base, tmp_path):
    np.save(tmp_path / "y.npy", [[0, 0, 0], [4, 4, 4]])
    config = config_of(
        base,
        tmp_path,
        params={"factor": 1},
        inputs={"x": {"generator": "expr row * factor"}},
        outputs={"y": {"expected": "y.npy"}},
        sweep={"factor": [3, 4, 5]},
    )
    assert [result["verdict"] for result in run(config, status=1)] == ["fail", "pass", "fail"]


@pytest.mark.parametrize(
    ("generator", "words"),
    [
        ("values", "too few numbers"),
        ("values 1 two", "'two' is not a plain number"),
        ("permutation 5", "N must be a whole number from 6"),
        ("expr", "the expression is missing"),
        ("expr i2", "unknown name 'i2'"),
        ("expr step", "'step' is both an index of x and a name in the config"),
        ("expr lengths", "not the list"),
        ("expr lengths[flat == 4 ? 2 : 0]", "index 2 is outside a list of 2, at x[1, 1]"),
        ("expr sum(range(5000))", "limit of 1,000 operations"),
    ],
)
def test_a_bad_generator_says_why(base, generator, words):
    assert words in refusal(base, generator)


def test_an_audit_keeps_the_sizes_that_listed_indices_need():
    """With a shorter table, a length of 100 would send a right kernel out of bounds."""
    settings = sets(lengths__generator="values 100 1 17")
    assert "fixed indices" in hiplens("audit", "paged_attention", *settings, "--budget=0.5").stdout
