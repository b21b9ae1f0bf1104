"""An installed hiplens, with no way back to the sources."""

import json
import os
import subprocess
from pathlib import Path

from support import HIPLENS, ROOT


def test_an_install_runs_wherever_it_is_moved(tmp_path):
    build = Path(HIPLENS).parent.parent
    make = ["make", "-s", "-C", build, f"DESTDIR={tmp_path}/staged", "install"]
    subprocess.run(make, check=True, env=os.environ | {"MAKEFLAGS": ""})
    (program,) = tmp_path.glob("staged/**/bin/hiplens")
    prefix = program.parent.parent.rename(tmp_path / "my préfix")
    assert not any(path.is_symlink() for path in prefix.glob("**/*"))
    for name in ["man/man5/hiplens-config.5", "zsh/site-functions/_hiplens"]:
        assert (prefix / "share" / name).exists()
    assert f"{ROOT}/src".encode() not in (prefix / "bin/hiplens").read_bytes()

    def call(*arguments):
        command = [prefix / "bin/hiplens", *arguments, "--json"]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    assert call("list", "matmul")["path"].startswith(str(prefix))
    assert call("run", "--no-timing", "binary")["verdict"] == "pass"
