"""An error that a user's size causes in a shipped config points at the user's line or setting."""

import pytest
from support import hiplens, write

# The operation, innocent values, and last the value that is at fault.
CASES = [
    ("matmul", "k=8", "m=[1, 2]"),
    ("matmul", "k=8", "n=1e9", "m=1e12"),
    ("matmul", "k=8", "m=3000000", "n=4000000"),
    ("matmul", "m=8", "n=9", "ldc=3"),
    ("attention", "heads=4", "kv_heads=0"),
    ("attention", "batch=1", "head_dim=0"),
    ("softmax", "shape=[4, 4]", "axis=5"),
    ("binary", "type=f16", "shape=[1e6, 1e6]"),
    ("conv", "n=1", "strides=[0, 0]"),
]


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_an_error_points_at_the_value_that_the_user_gave(tmp_path, case):
    def error(*arguments):
        done = hiplens("run", *arguments, status=2, cwd=tmp_path)
        return (done.stdout + done.stderr).splitlines()[1].strip()

    def config(settings):
        params = "".join(f"  {each.replace('=', ': ')}\n" for each in settings)
        return write(tmp_path / "mine.yaml", f"extends: {operation}\nparams:\n{params}")

    operation, *settings = case
    *innocent, guilty = settings
    options = [f"--set={each}" for each in settings]
    assert error(operation, *options).startswith(f"--set {guilty}: ")
    assert error(config(settings)).startswith(f"mine.yaml:{2 + len(settings)}:")
    assert error(config([guilty]), *options[:-1]).startswith("mine.yaml:3:")
    assert error(config(innocent), options[-1]).startswith(f"--set {guilty}: ")


def test_an_error_in_the_users_own_formula_stays_there(tmp_path):
    write(tmp_path / "mine.yaml", "extends: matmul\nparams:\n  n: 64 / m\n")
    done = hiplens("run", "mine.yaml", "--set=m=3", status=2, cwd=tmp_path)
    assert "mine.yaml:3:" in done.stderr
