"""The Python package, and `hiplens serve` behind it."""

import contextlib
import ctypes
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import support
from support import HIPLENS, ROOT, TOOLS_PYTHON

sys.path.insert(0, str(ROOT / "src/python"))
os.environ["HIPLENS"] = HIPLENS
import hiplens  # noqa: E402
from hiplens import dlpack  # noqa: E402

WANT = np.random.default_rng(1).normal(size=(20, 40)).astype("f4")
A, B = WANT[:3, :4].astype("f2"), WANT[3:6, :4].astype("f2")


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as raised:
        hiplens.assert_close(*arguments, **options)
    return str(raised.value)


def explorer_arguments(report):
    return shlex.split(report.rpartition("explore: ")[2])[1:]


def test_a_failure_has_the_map_the_findings_and_a_command():
    text = failure(WANT * 2, WANT, msg="layer 3")
    assert text.startswith("layer 3\n") and "#" * 40 in text and "scaled:" in text
    *command, last = explorer_arguments(text)
    assert last == "--explore"
    assert "800 of 800 wrong" in support.hiplens(*command, status=1).stdout


def test_what_is_close():
    hiplens.assert_close(WANT, WANT.astype("f8"))
    hiplens.assert_close(WANT + 0.01, WANT, rtol=0, atol=0.011)
    hiplens.assert_close({"a": [WANT > 0, 2.5, None]}, {"a": (WANT > 0, 2.5, None)})
    hiplens.assert_close(WANT * 1j, WANT * 1j)
    hiplens.assert_close(np.array([np.nan, 1]), np.array([np.nan, 1]), equal_nan=True)
    hiplens.assert_close(np.array([2**60]), np.array([2**60]))
    with pytest.warns(hiplens.WeakTestWarning, match="only zeros"):
        hiplens.assert_close(WANT * 0, WANT / 1e9, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("got", "want", "says"),
    [
        (WANT, WANT.T, "shapes differ"),
        (WANT, WANT.astype("f2"), "dtypes differ"),
        ({"a": [1, 2]}, {"a": [1, 3]}, "at ['a'][1]"),
        (3, 3.4, "1 of 1"),
        (np.int8(44), 300, "1 of 1"),
        ([1], [1, 2], "lengths differ"),
        (WANT * 1j, WANT * -1j, "800 of 1,600"),
        (np.array([1, np.nan]), np.array([1, np.nan]), "equal_nan"),
        (np.array([2**60]), np.array([2**60 + 1]), str(2**60 + 1)),
    ],
)
def test_what_is_not_close(got, want, says):
    assert says in failure(got, want)


class Exporter:
    """An array that has nothing but DLPack, with its type relabelled."""

    def __init__(self, bits, code):
        self.bits, self.code = bits, code
        self.__dlpack_device__ = bits.__dlpack_device__

    def __dlpack__(self):
        capsule = self.bits.__dlpack__()
        tensor = ctypes.cast(dlpack.capsule_tensor(capsule, b"dltensor"), ctypes.c_void_p)
        ctypes.c_uint8.from_address(tensor.value + 20).value = self.code
        return capsule


def test_dlpack_with_strides_and_bf16():
    high = (WANT.view("u4") >> 16).astype("u2")
    exact = (high.astype("u4") << 16).view("f4")
    hiplens.assert_close(Exporter(high.T[::2], 4), exact.T[::2], rtol=0, atol=0)
    assert "bf16" in failure(Exporter(high, 4), -exact)


@pytest.mark.tools
def test_narrow_types_are_those_of_ml_dtypes():
    script = """if True:
        import hiplens, ml_dtypes, numpy as np, pytest
        for code, (name, *_) in hiplens.dlpack.BYTE_FLOATS.items():
            values = np.arange(256, dtype="u1").view(getattr(ml_dtypes, name))
            np.testing.assert_array_equal(hiplens.dlpack.byte_values(code), values.astype("f4"))
            hiplens.assert_close(values, values, equal_nan=True)
        x = np.linspace(1, 4, 100)
        for dtype in (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fnuz):
            hiplens.assert_close(x.astype(dtype), x)
            pytest.raises(AssertionError, hiplens.assert_close, (1.3 * x).astype(dtype), x)
    """
    subprocess.run([TOOLS_PYTHON, "-c", script], check=True, cwd=ROOT / "src/python")


@pytest.fixture(scope="module")
def add():
    with hiplens.Session() as session:
        yield lambda **more: session.run("binary", shape=A.shape, inputs={"a": A, "b": B}, **more)


def test_a_run_takes_arrays_and_a_callable(add):
    for reference in (None, np.add, lambda b, a, fn: {"c": a + b} if fn == "add" else None):
        result = add(reference=reference)
        assert result and result.verdict == "pass"
        assert (result.inputs["a"] == A).all() and (result.outputs["c"].got == A + B).all()


def test_arrays_set_the_sizes_that_are_not_given():
    x = np.arange(6).reshape(2, 3) / 4
    with hiplens.Session() as session:
        assert (session.run("binary", inputs={"a": x, "b": x}).outputs["c"].got == 2 * x).all()
        with pytest.raises(hiplens.Error, match=r"inputs\['b'\] has the shape \(3, 2\)"):
            session.run("binary", inputs={"a": x, "b": x.T})
        with pytest.raises(hiplens.Error, match="tensor is 5 x 3"):
            session.run("matmul", m=5, inputs={"a": x})
        arrays = {"k": np.ones((1, 2, 5, 8)), "q": np.ones((1, 4, 37, 8)), "v": x}
        with pytest.raises(hiplens.Error, match=r"'v'.* tensor is 1 x 2 x 5 x 8"):
            session.run("attention", inputs=arrays)


def test_a_failed_run_opens_with_the_callables_answer(add):
    result = add(reference=lambda x, y: (x + y) / 2)
    assert not result and result.findings[0].kind == "scaled"
    assert (result.outputs["c"].want == (A.astype("f8") + B) / 2).all()
    with pytest.raises(AssertionError, match="12 of 12 wrong"):
        result.assert_passed()
    assert "relay" not in result.report
    again = support.run_one(*explorer_arguments(result.report), status=1)
    assert again["outputs"] == result.record["outputs"]


def test_errors_are_exceptions_and_the_session_goes_on(add):
    with pytest.raises(ZeroDivisionError):
        add(reference=lambda a, b: 1 // 0)
    with pytest.raises(TypeError, match="'z', which is neither"):
        add(reference=lambda a, z: a)
    with pytest.raises(hiplens.Error, match="shpae"):
        add(shpae=3)
    with pytest.raises(KeyboardInterrupt):
        add(reference=lambda a: (_ for _ in ()).throw(KeyboardInterrupt))
    assert add()


def test_a_slow_reference_times_out(add):
    add()
    with pytest.raises(hiplens.Error, match="0.5 s"):
        add(reference=lambda a, b: time.sleep(1) or a + b, timeout=0.5)


def test_a_session_outlives_its_process_and_closes_despite_a_fork():
    with hiplens.Session() as session:
        with pytest.raises(hiplens.Error, match="absent"):
            session.run("absent")
        session._process.kill()
        session._process.wait()
        with pytest.raises(hiplens.Error, match="absent"):
            session.run("absent")
        process = session._process
        inherited = os.dup(process.stdin.fileno())
    assert process.returncode is not None
    os.close(inherited)


def test_a_session_keeps_one_worker(add):
    def children(parent):
        for status in Path("/proc").glob("[0-9]*/status"):
            with contextlib.suppress(OSError):
                if f"PPid:\t{parent}\n" in status.read_text():
                    yield status.parent.name

    def workers():
        return [worker for server in children(os.getpid()) for worker in children(server)]

    add()
    first = workers()
    add(seed=2)
    assert len(first) == 1 and workers() == first


def test_a_bad_request_gets_an_answer():
    requests = ["{", '{"confg": "dot"}', '{"config": "dot", "settings": {"n": 1}}']
    requests.append('{"config": "matmul", "kernel": "all"}')
    lines = support.hiplens("serve", input="\n".join(requests)).stdout.splitlines()
    assert [json.loads(line)["verdict"] for line in lines] == ["error"] * 4


@pytest.mark.tools
def test_pip_installs_it_and_the_example_passes(tmp_path):
    pip = [TOOLS_PYTHON, "-m", "pip", "install", "-q", "--no-index", "--no-deps"]
    subprocess.run([*pip, "--no-build-isolation", "-t", tmp_path, ROOT / "src/python"], check=True)
    assert (tmp_path / "hiplens/py.typed").exists()
    assert hiplens.__version__ in support.hiplens("--version").stdout.split()
    example = ROOT / "configs/examples/with_pytest.py"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", example]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert "3 passed" in subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)
