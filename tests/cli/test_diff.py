"""`hiplens diff`, and the configs with no kernel that it makes."""

import json
import os
import resource
import signal

import numpy as np
import pytest
from support import SANITIZED, hiplens, kinds, run_one, write

WANT = np.random.default_rng(1).normal(size=(48, 48))


@pytest.fixture
def diff(tmp_path):
    def compare(got, want, *options, status):
        np.save(tmp_path / "got.npy", got)
        np.save(tmp_path / "want.npy", want)
        no_device = os.environ | {"HIPLENS_DEVICE": "none"}
        arguments = ["diff", "got.npy", "want.npy", "--json", *options]
        return json.loads(hiplens(*arguments, status=status, cwd=tmp_path, env=no_device).stdout)

    return compare


def changed(where, value):
    got = WANT.copy()
    got[where] = value
    return got


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_product_in_a_narrower_type_passes(diff, dtype):
    a = WANT.astype(dtype)
    result = diff(a @ a, a.astype("g").dot(a.astype("g")).astype("f8"), status=0)
    assert result["outputs"][0]["type"] == f"f{8 * int(dtype[1])}"


@pytest.mark.parametrize(
    ("got", "kind"),
    [
        (WANT.T, "misplaced"),
        (WANT * 2, "scaled"),
        (changed(np.s_[:, 32:], WANT[:, :16] ** 2 + 9), "region"),
        (changed(np.s_[3, 4], np.nan), "non-finite"),
        (WANT.astype("f2"), "precision"),
    ],
)
def test_a_failure_has_a_finding(diff, got, kind):
    assert kinds(diff(got.astype("f4"), WANT, status=1))[0] == kind


def test_the_text_has_a_map_and_a_command_that_repeats_it(diff, tmp_path):
    result = diff(changed(np.s_[40:], 7), WANT, "--rtol", "1e-3", status=1)
    assert result["outputs"][0]["mismatches"] == 8 * 48
    text = hiplens(*result["reproduce"].split()[1:], status=1, cwd=tmp_path).stdout
    assert "384 of 2,304 wrong" in text and "40 " + "#" * 48 in text


def test_a_tolerance_is_numpys(diff):
    got = WANT + np.random.default_rng(2).normal(size=WANT.shape) / 100
    result = diff(got, WANT, "--rtol=0.01", "--atol=0.002", status=1)
    assert result["outputs"][0]["mismatches"] == (~np.isclose(got, WANT, 0.01, 0.002)).sum()


def test_errors_that_a_loose_bound_would_hide_fail(diff):
    diff(WANT * (1 + 1e-9), WANT, status=1)
    diff(np.zeros(WANT.shape, "f4"), WANT * 1e-9, status=1)
    diff((WANT * 1.002).astype("f2"), WANT, status=1)
    diff(np.array([44], "i1"), np.array([300]), status=1)
    diff(np.array([3]), np.array([3.4]), status=1)
    masked = np.where(np.tri(48), WANT, -1e30).astype("f4")
    assert diff(masked + np.eye(48, dtype="f4") / 100, masked, status=1)["outputs"][0][
        "mismatches"
    ] == len(masked)


@pytest.mark.parametrize(
    ("got", "want", "options", "says"),
    [
        (WANT[1:], WANT, [], "got.npy is 47 x 48, and want.npy is 48 x 48"),
        (WANT, WANT, ["--type", "bf16"], "not a value of bf16"),
        (WANT, WANT, ["--type", "bf17"], "bf16"),
        (np.array([2**60]), np.array([2**60 + 1]), [], "53 bits"),
        (np.zeros([1] * 13), WANT, [], "12 axes"),
        (np.array(["a"]), WANT, [], "not plain real numbers"),
    ],
)
def test_what_cannot_be_compared_is_an_error(diff, got, want, options, says):
    assert says in diff(got, want, *options, status=2)["reason"]


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_a_scalar_and_an_empty_tensor(diff, shape):
    diff(np.ones(shape), np.ones(shape), status=0)


def test_a_file_may_have_any_name(tmp_path):
    name = tmp_path / 'a "${x}": #é.npy'
    np.save(name, WANT)
    hiplens("diff", name, name)
    assert "no such file" in hiplens("diff", name, "absent.npy", status=2).stderr


def test_a_config_may_compare_files(tmp_path):
    np.save(tmp_path / "a.npy", changed(np.s_[5], 9))
    np.save(tmp_path / "b.npy", WANT)
    text = (
        "outputs: {o: {type: f64, shape: [48, 48], axes: [head, dim], got: a.npy, expected: b.npy}}"
    )
    config = write(tmp_path / "files.yaml", text)
    assert "head 5" in run_one(config, status=1)["details"]
    assert "no kernel" in run_one(config, "--trace")["reason"]
    assert "both 'got' and" in run_one(config, "--set", "o.expected=null", status=2)["reason"]


def test_a_thread_that_cannot_start_is_no_mismatch(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(1 << 20, np.float32))
    starved = os.environ | {"OMP_NUM_THREADS": "2", "OMP_STACKSIZE": "1000000G"}
    done = hiplens("diff", "x.npy", "x.npy", cwd=tmp_path, env=starved, status=2)
    assert "check the limits" in done.stderr


def test_a_signal_leaves_no_draft_of_a_page(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    np.save(tmp_path / "x.npy", np.ones(4, np.float32))
    command = ["diff", "x.npy", "x.npy", "--html", "x.html"]
    done = hiplens(*command, cwd=tmp_path, preexec_fn=limit, status=-signal.SIGXFSZ)
    assert os.listdir(tmp_path) == ["x.npy"], done


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need unlimited addresses")
def test_no_memory_for_json_is_not_called_damage(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    header = b'{"__metadata__": [' + b"[]," * 3_000_000 + b"0]}"
    (tmp_path / "x.safetensors").write_bytes(len(header).to_bytes(8, "little") + header)
    command = ["diff", "x.safetensors", "x.safetensors"]
    assert "out of memory" in hiplens(*command, cwd=tmp_path, preexec_fn=limit, status=2).stderr


@pytest.mark.parametrize(("rows", "columns", "told"), [(47, 1, False), (40, 40, True)])
def test_a_region_that_takes_in_nearly_everything_is_not_reported(diff, rows, columns, told):
    row, column = np.indices(WANT.shape)
    noise = np.random.default_rng(2).uniform(1, 9, WANT.shape)
    result = diff(WANT + noise * ((row >= rows) | (column >= columns)), WANT, status=1)
    assert ("region" in kinds(result)) == told
