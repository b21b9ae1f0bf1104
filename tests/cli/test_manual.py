"""The tutorial's commands, and the script for owners of other hardware."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import HIPLENS, ROOT

ENVIRONMENT = os.environ | {"PATH": f"{Path(HIPLENS).parent}:{os.environ['PATH']}"}


def shell(command, folder):
    options = {"cwd": folder, "env": ENVIRONMENT, "capture_output": True, "text": True}
    return subprocess.run(command, shell=True, **options)


@pytest.mark.emu
def test_the_tutorial_prints_what_it_says(tmp_path):
    page = (ROOT / "man/hiplens-tutorial.7").read_text()
    shown = "".join(re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", page, re.M | re.S))
    steps = re.split(r"^\$ ", shown, flags=re.M)[1:]
    assert len(steps) > 10
    for step in steps:
        command, _, expected = (step, "", "") if "<<" in step else step.partition("\n")
        done = shell(command, tmp_path)
        assert done.returncode == bool(re.search("FAIL|race|got", expected)), done
        for line in expected.splitlines():
            assert " ".join(line.split()) in " ".join(done.stdout.split()), done.stdout


def test_the_survey_reports_failures(tmp_path):
    good = shell(f"sh '{ROOT}/configs/survey.sh' dot", tmp_path)
    assert good.returncode == 0 and "PASS" in good.stdout
    bad = shell(f"sh '{ROOT}/configs/survey.sh' dot bugs/last-column", tmp_path)
    assert bad.returncode == 1 and "column 256" in bad.stdout
